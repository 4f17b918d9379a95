# make test-threads    the library on several threads, under ThreadSanitizer
# make test-wheel      builds a wheel, installs it in a new environment, and runs it outside the checkout
# make bench-library   what a call through C, C++ and Python costs beyond the engine

DUSKNET_PYTHON ?= python3
HOST_LIBRARY_OBJECTS = $(filter $(LIBRARY_OBJECTS),$(call objects,$(HOST_SOURCES))) $(BUILD)/cuda/absent.cpp.o

.PHONY: test-threads test-wheel bench-library
test: library examples python

# Threads can meet only in a handle, in a team, or in static data. So the sanitiser watches the code of the first two,
# and every object that has writable static data. The others touch only what their arguments lead to.
THREADED = $(BUILD)/threaded
WATCHED = $(sort $(STATEFUL) $(call objects,$(wildcard src/api/*.cpp) src/core/parallel.cpp src/detect/detector.cpp \
    $(patsubst %,src/cpu/%.cpp,backend encoder heap team) $(patsubst %,src/dataset/%.cpp,cameras memory_frames)))
WITH_STATIC_DATA = awk '/file format/ { file = $$1 } / O \.(bss|data)/ && !/\.rel\.ro|DW\.ref/ { print file }' | tr -d :

$(THREADED)/%.cpp.o: %.cpp | $(LIBRARIES_READY)
	@mkdir -p $(@D)
	@echo "tsan $<"
	@$(LAUNCHER) $(CXX) $(COMPILE) -w -fsanitize=thread -MMD -MP -c $< -o $@

$(THREADED)/races: $(THREADED)/tests/api/programs/races.cpp.o $(WATCHED:$(BUILD)/%=$(THREADED)/%) \
    $(BUILD)/tests/api/programs/openmp_edges.cpp.o $(filter-out $(WATCHED),$(HOST_LIBRARY_OBJECTS))
	@echo "link $@"
	@$(CXX) $(LDFLAGS) -fsanitize=thread -Wl,--wrap=GOMP_parallel $^ -o $@ $(HOST_LIBRARIES)

test-threads: SCENES = $(THREADED)/scenes
test-threads: dusknet $(HOST_LIBRARY_OBJECTS)
	@$(MAKE) --no-print-directory $(THREADED)/races \
	    STATEFUL="$$(objdump -t $(HOST_LIBRARY_OBJECTS) | $(WITH_STATIC_DATA) | sort -u | xargs)"
	@rm -rf $(SCENES) && ./dusknet synth $(SCENES) -simple -count 10 > /dev/null
	@colour=$$(ls $(SCENES)/rgb/* | head -1) depth=$$(ls $(SCENES)/depth/* | head -1); \
	    $(THREADED)/races cfg/people.cfg weights/people.weights $(SCENES)/synth.data $$colour $$depth

test-wheel: dusknet python
	@tests/api/wheel.sh $(DUSKNET_PYTHON)

copy_package = rm -rf $(1) && mkdir -p $(dir $(1)) && cp -r $(PYTHON_PACKAGE) $(1)

# The package again, around a library that loads the CUDA runtime, so that the simulator can take the runtime's place.
SIMULATED_LIBRARY = $(BUILD)/shared-runtime/dusknet/lib/$(SONAME)
test test-sim-80 test-sim-90: $(if $(filter 1,$(CUDA)),$(SIMULATED_LIBRARY))
$(SIMULATED_LIBRARY): $(PYTHON_PACKAGE)/py.typed
	@echo "link $@"
	@$(call copy_package,$(BUILD)/shared-runtime/dusknet)
	@$(CXX) $(LDFLAGS) $(LIBRARY_OBJECTS) -o $@ $(SHARED_FLAGS) $(LIBRARIES)

# And around a library that notes the time spent inside the engine.
TIMED_PACKAGE = $(BUILD)/timed/dusknet
ENGINE_CALLS = $(shell grep -o '_ZN7dusknet[_A-Za-z0-9]*' tests/api/programs/overhead.cpp)
$(BUILD)/tests/api/programs/overhead.%: CXXFLAGS += -O2 -fPIC
bench-library: python $(BUILD)/tests/api/programs/overhead.cpp.o $(HOST_LIBRARY_OBJECTS)
	@$(call copy_package,$(TIMED_PACKAGE))
	@$(CXX) $(LDFLAGS) $(filter %.o,$^) -o $(TIMED_PACKAGE)/lib/$(SONAME) $(ENGINE_CALLS:%=-Wl,--wrap=%) \
	    $(HOST_LIBRARIES) $(SHARED_FLAGS)
	@PYTHONPATH=$(dir $(TIMED_PACKAGE)) $(DUSKNET_PYTHON) -B tests/bench/library.py $(BENCH)

-include $(wildcard $(THREADED)/*/*/*.d $(THREADED)/tests/api/programs/*.d $(BUILD)/tests/api/programs/*.d)
