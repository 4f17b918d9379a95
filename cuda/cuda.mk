# The CUDA back end, and the targets that run it without a GPU or on someone else's.

CUDA_HOME ?= $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)
NVCCFLAGS ?= -O3
GPUSIM ?= ../shared/tools/gpusim

SOURCES += $(filter-out $(SOURCES) cuda/absent.cpp,$(call find,cuda,*.cpp)) $(call find,cuda,*.cu)
# A RUNPATH, unlike an RPATH, yields to LD_LIBRARY_PATH, which is how the simulator and a bundle supply the runtime.
LIBRARIES += -L$(CUDA_HOME)/lib64 -lcudart -Wl,--enable-new-dtags,-rpath,$(CUDA_HOME)/lib64
$(BUILD)/cuda/%: INCLUDES += -isystem $(CUDA_HOME)/include

# Each virtual architecture costs a whole compilation, so a folder gets only those it needs. Turing, and cards newer
# than Hopper, compile the PTX when they first load it.
ANY_CARD = -gencode 'arch=compute_75,code=[compute_75,sm_80,sm_90]'
HOPPER = -gencode 'arch=compute_90a,code=[compute_90a,sm_90a]'
CARDS = $(ANY_CARD)
$(BUILD)/cuda/steps/% $(BUILD)/cuda/stereo/%: CARDS = -gencode 'arch=compute_75,code=[compute_75,sm_80]' $(HOPPER)
$(BUILD)/cuda/ampere/%: CARDS = -gencode 'arch=compute_80,code=[compute_80,sm_80,sm_90]'
$(BUILD)/cuda/hopper/%: CARDS = $(HOPPER)

# Their results are rounded to 16 bits, which hides the error of the fast exponential and division.
$(BUILD)/cuda/ampere/% $(BUILD)/cuda/hopper/%: CARDS += --use_fast_math

NVCC_WARNINGS = $(addprefix -Xcompiler=,$(WARNINGS)) -Xptxas=-warn-spills $(if $(WERROR),-Werror all-warnings)

# fmt 9 turns constexpr off for nvcc, and then does not compile as C++20.
NVCC_COMPILE = -std=c++20 --expt-relaxed-constexpr --extended-lambda -DFMT_USE_CONSTEXPR=1 -Isrc -I.

$(BUILD)/%.cu.o: %.cu
	@mkdir -p $(@D)
	@echo "nvcc $<"
	@$(LAUNCHER) $(NVCC) $(NVCC_COMPILE) $(CARDS) $(NVCC_WARNINGS) $(NVCCFLAGS) \
	    $(addprefix -Xcompiler=,$(SHAREABLE)) -MMD -MP -MF $(@:.o=.d) -c $< -o $@

TIDY_CUDA = -x cuda --cuda-path=$(CUDA_HOME) --cuda-host-only -Wno-unknown-cuda-version -std=c++20 $(WARNINGS) \
    -Wno-unknown-attributes $(INCLUDES) -idirafter $(BUILD)/tidy

# Clang 19 includes this header of CUDA 12's, which CUDA 13 dropped.
$(BUILD)/tidy/texture_fetch_functions.h:
	@mkdir -p $(@D) && touch $@

$(BUILD)/%.cu.tidy: $(BUILD)/%.cu.o .clang-tidy $(BUILD)/tidy/texture_fetch_functions.h
	@echo "tidy $*.cu"
	@$(CLANG_TIDY) --quiet $*.cu -- $(TIDY_CUDA) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@

# Libraries of their own, which tests put in NCCL's place and in front of the CUDA runtime.
$(BUILD)/tests/cuda/stand_in/%: INCLUDES += -isystem $(CUDA_HOME)/include
$(BUILD)/tests/cuda/stand_in/%: CXXFLAGS += -fPIC
$(BUILD)/stand-in/libnccl.so.2: $(BUILD)/tests/cuda/stand_in/nccl.cpp.o
$(BUILD)/stand-in/other_card.so: $(BUILD)/tests/cuda/stand_in/other_card.cpp.o
$(BUILD)/stand-in/libnccl.so.2 $(BUILD)/stand-in/other_card.so:
	@mkdir -p $(@D)
	@$(CXX) -shared $^ -o $@
$(BUILD)/dusknet-tests: | $(BUILD)/stand-in/other_card.so
$(BUILD)/dusknet-tests: | $(if $(wildcard $(CUDA_HOME)/include/nccl.h /usr/include/nccl.h),$(BUILD)/stand-in/libnccl.so.2)

.PHONY: test-sim test-sim-80 test-sim-90
test-sim: test-sim-80 test-sim-90
test-sim-80: SHUFFLE = 0
test-sim-90: SHUFFLE = 7
test-sim-80 test-sim-90: test-sim-%: dusknet $(BUILD)/dusknet-tests
	GPUSIM_STRICT=1 $(GPUSIM)/run --arch $* --seed $(SHUFFLE) $(BUILD)/dusknet-tests -ts=gpu $(TESTS)

.PHONY: gpu-report gpu-bundle
gpu-report: dusknet $(BUILD)/dusknet-tests
	@DUSKNET_TESTS=$(abspath $(BUILD))/dusknet-tests PYTHON=$(PYTHON) tests/bench/gpu_report.sh $(BUILD)/gpu-report.txt

gpu-bundle: dusknet $(BUILD)/dusknet-tests
	@tests/bench/gpu_bundle.sh $(BUILD)/gpu-bundle $^
