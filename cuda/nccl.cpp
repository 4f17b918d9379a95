#include "cuda/nccl.h"

#include <algorithm>

#include "core/error.h"
#include "core/group.h"
#include "core/shared_library.h"

namespace dusknet::cuda {
namespace {

// The part of NCCL 2's C interface that we call, so that the build does not need NCCL.
struct UniqueId {
    unsigned char bytes[128];
};
using Communicator = void*;
using AllReduce = int(const void*, void*, size_t, int type, int op, Communicator, cudaStream_t);
constexpr int nccl_float32 = 7, nccl_sum = 0;

class NcclSum final : public GradientSum {
public:
    NcclSum(Device& device, Group& group) : device_(device), group_(group) {
        device.synchronise();  // makes it this thread's GPU
        stream_ = make_stream(-1);
        event_ = make_event();
        const auto join = library_.find<int(Communicator*, int, UniqueId, int)>("ncclCommInitRank");
        require(join(&communicator_, group.size, agree_on_id(group), group.rank));
    }
    NcclSum(const NcclSum&) = delete;
    NcclSum& operator=(const NcclSum&) = delete;
    // Unlike ncclCommDestroy, this does not wait for ranks that may have failed.
    ~NcclSum() override { abort_(communicator_); }

    void start(float* values, size_t count) override {
        record(event_, device_.stream());
        wait(stream_.get(), event_);
        // Freeing or pinning memory can wait for every GPU of the process, and hold up other threads' launches. So no
        // rank may be doing that while another's kernel is waiting for one that is not yet launched.
        meet();
        require(all_reduce_(values, values, count, nccl_float32, nccl_sum, communicator_, stream_.get()));
        meet();
    }

    void finish() override {
        record(event_, stream_.get());
        wait(device_.stream(), event_);
    }

private:
    // Holds up the hosts only; their GPUs go on with what is queued.
    void meet() const {
        float nothing = 0;
        group_.sum({&nothing, 1});
    }

    void require(int status) const {
        if (status != 0)
            fail("NCCL failed: {}; NCCL_DEBUG=WARN shows more",
                 library_.find<const char*(int)>("ncclGetErrorString")(status));
    }

    // The other ranks add zeros to rank 0's bytes.
    UniqueId agree_on_id(Group& group) const {
        UniqueId id{};
        if (group.rank == 0) require(library_.find<int(UniqueId*)>("ncclGetUniqueId")(&id));
        std::vector<float> values(std::begin(id.bytes), std::end(id.bytes));
        group.sum(values);
        std::ranges::copy(values, id.bytes);
        return id;
    }

    Device& device_;
    Group& group_;
    SharedLibrary library_{"libnccl.so.2", "training on several GPUs needs NCCL 2 (the package libnccl2)"};
    AllReduce* all_reduce_ = library_.find<AllReduce>("ncclAllReduce");
    int (*abort_)(Communicator) = library_.find<int(Communicator)>("ncclCommAbort");
    Communicator communicator_ = nullptr;
    Stream stream_;
    Event event_;
};

}  // namespace

std::unique_ptr<GradientSum> make_gradient_sum(Device& device, Group& group) {
    return std::make_unique<NcclSum>(device, group);
}

}  // namespace dusknet::cuda
