# make fuzz            fuzzes the file readers side by side: those in TARGET, or all, for SECONDS. It needs Clang
# make test-sanitised  the CPU tests under ASan and UBSan

SECONDS ?= 60
FUZZ_CXX ?= clang++-19
SANITISE = -O1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

all_but = $(filter-out $(patsubst %,src/$(1)/%.cpp,$(2)),$(wildcard src/$(1)/*.cpp))
FUZZED = $(wildcard src/cfg/*.cpp src/graph/*.cpp src/layers/*.cpp tests/support/*cases.cpp) \
    $(call all_but,core,group mapped_file shared_library) $(call all_but,plan,executor inference parameter_store) \
    $(call all_but,io,depth_picture drawing json_text plot point_cloud) \
    $(patsubst %,src/dataset/%.cpp,coco data_file labels list partners voc_labels) src/train/checkpoint.cpp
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

# The tests' own objects are the ordinary ones. They are linked last, so shared inline functions are the checked copies.
SANITISED = $(BUILD)/sanitised
SANITISED_OBJECTS := $(patsubst %,$(SANITISED)/%.o,$(HOST_SOURCES) cuda/absent.cpp)

$(SANITISED)/%.cpp.o: %.cpp | $(LIBRARIES_READY)
	@mkdir -p $(@D)
	@echo "asan $<"
	@$(LAUNCHER) $(CXX) $(COMPILE) -w $(SANITISE) -MMD -MP -c $< -o $@

$(SANITISED)/dusknet: $(SANITISED_OBJECTS)
$(SANITISED)/dusknet-tests: $(filter-out $(SANITISED)/src/cli/%,$(SANITISED_OBJECTS)) $(call objects,$(TEST_SOURCES))
# As shared libraries, GCC's two runtimes do not share a log_path.
$(SANITISED)/dusknet $(SANITISED)/dusknet-tests:
	@echo "link $@"
	@$(CXX) $(LDFLAGS) $(SANITISE) -static-libasan -static-libubsan $^ -o $@ $(HOST_LIBRARIES)

# The program looks for the shipped files beside itself.
SANITISED_SHIPPED = $(addprefix $(SANITISED)/,cfg data weights)
$(SANITISED_SHIPPED):
	@mkdir -p $(@D) && ln -sfn "$(CURDIR)/$(@F)" $@

# These cap or measure memory, run under QEMU or MPI, or take minutes.
UNSANITISED = the demo*,the shipped model*,limits:*,memory stays flat*,*older processors,*MPI ranks*,when a rank dies*
# These run copies that make builds without the sanitisers.
UNSANITISED := $(UNSANITISED),install:*,built library:*

# Reports go to files, since a test that expects the program to fail would hide them.
test-sanitised: REPORT = $(abspath $(SANITISED))/report
test-sanitised: $(SANITISED)/dusknet $(SANITISED)/dusknet-tests $(SANITISED_SHIPPED)
	@rm -f "$(REPORT)".*
	@export ASAN_OPTIONS='log_path="$(REPORT)"' UBSAN_OPTIONS='log_path="$(REPORT)":print_stacktrace=1'; \
	    DUSKNET_PROGRAM=$< DUSKNET_PROJECT=. $<-tests -tce='$(UNSANITISED)' $(TESTS); status=$$?; \
	    ! cat "$(REPORT)".* 2>/dev/null && exit $$status

-include $(SANITISED_OBJECTS:.o=.d) $(FUZZ_OBJECTS:.o=.d) $(patsubst %,$(BUILD)/%.d,$(FUZZ_SOURCES))
