// Stands in for libnccl.so.2, so that ranks which share one GPU, or the simulator, can run our side of the calls.
// It sums on the host through the MPI that the program has loaded. NCCL's own header checks the signatures.
#include <dlfcn.h>
#include <nccl.h>

#include <cstring>
#include <vector>

namespace {

constexpr ncclUniqueId the_id = {"stand-in \xff\x80"};

void* mpi(const char* name) { return dlsym(RTLD_DEFAULT, name); }

}  // namespace

ncclResult_t ncclGetUniqueId(ncclUniqueId* uniqueId) {
    *uniqueId = the_id;
    return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int nranks, ncclUniqueId commId, int rank) {
    *comm = static_cast<ncclComm_t>(mpi("ompi_mpi_comm_world"));
    return rank < nranks && std::memcmp(commId.internal, the_id.internal, sizeof the_id) == 0 ? ncclSuccess
                                                                                              : ncclInvalidArgument;
}

ncclResult_t ncclAllReduce(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
    if (datatype != ncclFloat32 || op != ncclSum) return ncclInvalidArgument;
    static std::vector<std::vector<float>> in_flight;
    std::vector<float> own(count);
    std::vector<float>& totals = in_flight.emplace_back(count);
    cudaMemcpyAsync(own.data(), sendbuff, count * sizeof(float), cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    const auto all_reduce = reinterpret_cast<int (*)(void*, void*, int, void*, void*, void*)>(mpi("MPI_Allreduce"));
    all_reduce(own.data(), totals.data(), static_cast<int>(count), mpi("ompi_mpi_float"), mpi("ompi_mpi_op_sum"), comm);
    // Left in flight, so that the caller has to wait for it.
    const cudaError_t status =
        cudaMemcpyAsync(recvbuff, totals.data(), count * sizeof(float), cudaMemcpyHostToDevice, stream);
    return status == cudaSuccess ? ncclSuccess : ncclUnhandledCudaError;
}

ncclResult_t ncclCommAbort(ncclComm_t /*comm*/) { return ncclSuccess; }

const char* ncclGetErrorString(ncclResult_t /*result*/) { return "the stand-in refused the call"; }
