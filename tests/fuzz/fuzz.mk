# make fuzz            fuzzes the file readers side by side: those in TARGET, or all, for SECONDS. It needs Clang
# make test-sanitised  the CPU tests under ASan and UBSan

SECONDS ?= 60
FUZZ_CXX ?= clang++-19
SANITISE = -O1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

FUZZED = $(wildcard src/cfg/*.cpp src/graph/*.cpp src/layers/*.cpp tests/support/*cases.cpp) \
    $(filter-out %/executor.cpp %/inference.cpp %/parameter_store.cpp %/priors.cpp,$(wildcard src/plan/*.cpp)) \
    $(patsubst %,src/core/%.cpp,file parallel text) \
    $(patsubst %,src/io/%.cpp,calibration calibration_fields depth_file image_file lettering netpbm npy png raster \
        tiff weights) \
    $(patsubst %,src/dataset/%.cpp,data_file labels list partners) src/train/checkpoint.cpp
FUZZ_OBJECTS := $(patsubst %,$(BUILD)/fuzz/%.o,$(FUZZED) $(FUZZ_SOURCES))

# Coverage of the targets' own code would only mislead the search.
$(BUILD)/fuzz/src/%: COVERAGE = -fsanitize=fuzzer-no-link
$(BUILD)/fuzz/%.cpp.o: %.cpp | $(LIBRARIES_READY)
	@mkdir -p $(@D)
	@echo "fuzz $<"
	@$(LAUNCHER) $(FUZZ_CXX) $(COMPILE) -w $(SANITISE) $(COVERAGE) -D_GLIBCXX_ASSERTIONS -MMD -MP -c $< -o $@

$(BUILD)/fuzz/dusknet-fuzz: $(FUZZ_OBJECTS)
	@echo "link $@"
	@$(FUZZ_CXX) $(LDFLAGS) $(SANITISE) -fsanitize=fuzzer $^ -o $@ $(HOST_LIBRARIES)

.PHONY: fuzz test-sanitised
fuzz: $(BUILD)/fuzz/dusknet-fuzz
	@tests/fuzz/run.sh $< $(SECONDS) $(TARGET)

-include $(FUZZ_OBJECTS:.o=.d) $(patsubst %,$(BUILD)/%.d,$(FUZZ_SOURCES))
