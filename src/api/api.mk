# make library    libdusknet, shared and static, in $(BUILD)/lib
# make python     the Python package in $(BUILD)/python, which `pip install .` packs
# make examples   the C and C++ examples, in $(BUILD)/bin

VERSION := $(shell sed -n 's/.*define DUSKNET_VERSION "\(.*\)"/\1/p' src/api/dusknet.h)
SONAME = libdusknet.so.0
PUBLIC_HEADERS = src/api/dusknet.h src/api/dusknet.hpp
SHARED_LIBRARY = $(BUILD)/lib/libdusknet.so.$(VERSION)
STATIC_LIBRARY = $(BUILD)/lib/libdusknet.a
LIBRARY_OBJECTS = $(filter-out $(BUILD)/src/cli/% $(BUILD)/src/video/%,$(OBJECTS))

.PHONY: library python examples
library: $(SHARED_LIBRARY) $(STATIC_LIBRARY) $(BUILD)/share/dusknet

SHARED_FLAGS = -shared -Wl,-soname,$(SONAME),--version-script,src/api/exports.map,-z,defs,-z,nodelete,--gc-sections \
    -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/dusknet'
LINK_LIBRARY = $(CXX) $(LDFLAGS) $(LIBRARY_OBJECTS) -o $@ $(PORTABLE_LIBRARIES) $(SHARED_FLAGS)

# Libraries that make had to unpack go in the folder beside it. A user's linker looks there only for the library's own
# needs, so a second link makes all of them that.
$(SHARED_LIBRARY): $(LIBRARY_OBJECTS) src/api/exports.map
	@mkdir -p $(@D)
	@echo "link $@"
	@$(LINK_LIBRARY)
	@src/install/carry_libraries.sh $(BUILD)/libraries $(@D)/dusknet $@
	@set -- $(@D)/dusknet/*.so*; test ! -e "$$1" || $(LINK_LIBRARY) -Wl,--no-as-needed "$$@"
	@ln -sf $(@F) $(@D)/$(SONAME) && ln -sf $(SONAME) $(@D)/libdusknet.so

# One object, the CUDA runtime included, in which all but the interface is local. objcopy leaves "unique" symbols
# global, so those are weakened first.
$(STATIC_LIBRARY): WHOLE = $(BUILD)/libdusknet.o
$(STATIC_LIBRARY): $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(LD) -r --force-group-allocation $^ $(if $(filter 1,$(CUDA)),$(CUDA_HOME)/lib64/libcudart_static.a) -o $(WHOLE)
	@nm $(WHOLE) | awk '$$2 == "u" { print "-W", $$3 }' > $(WHOLE).unique
	@objcopy @$(WHOLE).unique $(WHOLE) && objcopy --wildcard --keep-global-symbol='dusknet_*' $(WHOLE)
	@rm -f $@ && $(AR) rcs $@ $(WHOLE) && rm $(WHOLE) $(WHOLE).unique

# With this, $(BUILD) is laid out as an installed copy is, and the library finds the people model.
$(BUILD)/share/dusknet:
	@mkdir -p $@ && ln -sfnr -t $@ cfg data weights

PYTHON_PACKAGE = $(BUILD)/python/dusknet
PYTHON_SOURCES = $(wildcard src/python/dusknet/*.py) src/python/dusknet/py.typed
PYTHON_SHIPS = $(wildcard cfg/*.cfg data/*.data data/*.names weights/people.weights)
python: $(PYTHON_PACKAGE)/py.typed
$(PYTHON_PACKAGE)/py.typed: $(PYTHON_SOURCES) $(PYTHON_SHIPS) $(SHARED_LIBRARY) src/python/shortcut.c
	@echo "pack $(@D)"
	@rm -rf $(@D) && mkdir -p $(@D)/lib $(@D)/share/dusknet
	@cp $(SHARED_LIBRARY) $(@D)/lib/$(SONAME)
	@$(CC) -std=c99 -O2 $(USER_WARNINGS) -shared -fPIC src/python/shortcut.c $(@D)/lib/$(SONAME) -Wl,-rpath,'$$ORIGIN' \
	    -o $(@D)/lib/shortcut.so
	@src/install/carry_libraries.sh $(BUILD)/libraries $(@D)/lib/dusknet $(SHARED_LIBRARY)
	@cp --parents $(PYTHON_SHIPS) $(@D)/share/dusknet
	@cp $(PYTHON_SOURCES) $(@D)

# They are built as a user would build them: the C++ one on the shared library, and the C one on the static.
examples: $(BUILD)/bin/detect-cpp $(BUILD)/bin/detect-c
USER_WARNINGS = $(WARNINGS) -Wpedantic -Isrc/api
USE_SHARED = -L$(BUILD)/lib -ldusknet -Wl,-rpath,'$$ORIGIN/../lib'

$(BUILD)/examples/%.cpp.o: examples/%.cpp $(PUBLIC_HEADERS)
	@mkdir -p $(@D)
	@echo "c++  $<"
	@$(LAUNCHER) $(CXX) -std=c++17 $(USER_WARNINGS) -c $< -o $@

$(BUILD)/bin/detect-cpp: $(BUILD)/examples/detect.cpp.o $(SHARED_LIBRARY) | $(BUILD)/share/dusknet
	@mkdir -p $(@D)
	@$(CXX) $(LDFLAGS) $< -o $@ $(USE_SHARED)

$(BUILD)/bin/detect-c: examples/detect.c $(STATIC_LIBRARY) | $(BUILD)/share/dusknet
	@mkdir -p $(@D)
	@echo "cc   $<"
	@$(CC) -std=c99 $(USER_WARNINGS) $(LDFLAGS) $^ -o $@ $(HOST_LIBRARIES) -lstdc++ -lm -lrt
