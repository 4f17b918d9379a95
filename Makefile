# make            ./dusknet, with the CUDA back end when nvcc is on the PATH (CUDA=0 leaves it out)
# make demo       finds people with the shipped model
# make demo-train trains the tiny network on rendered scenes, and detects on an unseen pair
# make test       all tests; those that need a GPU or the real files say that they were skipped
# make install    under PREFIX; also uninstall and deb
# make lint       clang-format and clang-tidy, on FILES or on everything

BUILD ?= build
NVCC ?= nvcc
CUDA ?= $(if $(shell command -v $(NVCC)),1,0)
CXXFLAGS ?= -O2
LAUNCHER ?= $(shell command -v ccache)
MAKEFLAGS += -j$(shell nproc) --no-builtin-rules

.PHONY: all demo demo-train test lint format clean
.SECONDARY:
all: dusknet

WARNINGS = -Wall -Wextra -Wno-missing-field-initializers $(if $(WERROR),-Werror)
INCLUDES = -Isrc -I. -Itests
COMPILE = -std=c++20 -fopenmp -fno-math-errno $(WARNINGS) $(INCLUDES)
LIBRARIES = -fopenmp -ldl
include src/libraries.mk

find = $(sort $(shell find $(1) -name '$(2)'))
SOURCES := $(call find,src,*.cpp)
FUZZ_SOURCES := $(call find,tests/fuzz,*.cpp)
TEST_SOURCES := $(filter-out $(FUZZ_SOURCES) tests/cuda/stand_in/% tests/api/programs/%,$(call find,tests,*.cpp))

SOURCES += cuda/convolution/tiles.cpp  # plain C++, so its tests run in every build
HOST_SOURCES := $(SOURCES)
HOST_LIBRARIES := $(LIBRARIES)
ifeq ($(CUDA),1)
include cuda/cuda.mk
else
SOURCES += cuda/absent.cpp
endif

objects = $(patsubst %,$(BUILD)/%.o,$(1))
OBJECTS := $(call objects,$(SOURCES))
TEST_OBJECTS := $(call objects,$(TEST_SOURCES)) $(filter-out $(BUILD)/src/cli/%,$(OBJECTS))

$(OBJECTS) $(TEST_OBJECTS) dusknet: | $(LIBRARIES_READY)

dusknet: $(OBJECTS)
	@echo "link $@"
	@$(CXX) $(LDFLAGS) $^ -o $@ $(LIBRARIES)

$(BUILD)/dusknet-tests: $(TEST_OBJECTS)
	@echo "link $@"
	@$(CXX) $(LDFLAGS) $^ -o $@ $(LIBRARIES)

# These loops are scalar formulas with selects, which vectorise only if the compiler may compute both sides.
$(BUILD)/src/cpu/pixels/%: CXXFLAGS += -O3 -fno-trapping-math
# Gathering pixels into vectors one by one is slower than storing each.
$(BUILD)/src/cpu/pixels/paint.%: CXXFLAGS += -fno-tree-slp-vectorize
# Threaded jumps leave the shader with branches that do not vectorise.
$(BUILD)/src/cpu/pixels/renderer.%: CXXFLAGS += -fno-thread-jumps
# The program and the libraries are linked from the same objects.
$(BUILD)/src/% $(BUILD)/cuda/%: SHAREABLE = -fPIC -fvisibility=hidden -fvisibility-inlines-hidden
$(BUILD)/tests/%: CXXFLAGS += -O0 -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS
$(BUILD)/tests/support/%: CXXFLAGS += -O1

$(BUILD)/%.cpp.o: %.cpp
	@mkdir -p $(@D)
	@echo "c++  $<"
	@$(LAUNCHER) $(CXX) $(COMPILE) $(SHAREABLE) $(CXXFLAGS) -MMD -MP -c $< -o $@

demo: dusknet
	@examples/demo.sh $(BUILD)/demo

demo-train: dusknet
	@examples/train_demo.sh $(BUILD)/demo-train

test: dusknet $(BUILD)/dusknet-tests
	$(BUILD)/dusknet-tests $(TESTS)

CLANG_TIDY ?= clang-tidy-19
FILES ?= $(shell find src cuda tests -name '*.h' -o -name '*.hpp' -o -name '*.c' -o -name '*.cpp' -o -name '*.cu' -o -name '*.cuh')

format:
	@clang-format -i $(FILES)

lint: $(patsubst %,$(BUILD)/%.tidy,$(filter %.cpp %.cu,$(FILES)))
	@clang-format --dry-run -Werror $(FILES)

# The object stands in for the headers that its source includes. GCC 12's stable_sort calls a deprecated function, which
# clang-tidy would blame on us; the compiler still reports our own such calls.
$(BUILD)/%.cpp.tidy: $(BUILD)/%.cpp.o .clang-tidy
	@echo "tidy $*.cpp"
	@$(CLANG_TIDY) --quiet $*.cpp -- $(COMPILE) -Wno-deprecated-declarations 2>$@.log || { cat $@.log; exit 1; }
	@touch $@

clean:
	rm -rf $(BUILD) dusknet

include src/api/api.mk
include src/install/install.mk
include tests/api/api.mk
include tests/bench/bench.mk
include tests/fuzz/fuzz.mk
-include $(OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d)
