# make install     everything that users need, under DESTDIR and PREFIX
# make uninstall   removes it again
# make deb         the same files as a Debian package, in $(BUILD) unless DEB names the file

PREFIX ?= /usr/local
DEB ?= $(BUILD)/dusknet_$(VERSION)_$(shell dpkg --print-architecture).deb

PORTABLE_PROGRAM = $(BUILD)/portable/dusknet
INSTALLED = $(PORTABLE_PROGRAM) $(SHARED_LIBRARY) $(STATIC_LIBRARY)

# An RPATH, unlike a RUNPATH, also serves the libraries' own needs.
$(PORTABLE_PROGRAM): $(OBJECTS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CXX) $(LDFLAGS) $^ -o $@ $(PORTABLE_LIBRARIES) -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/dusknet'

# sudo has a PATH of its own, which would otherwise lose the GPU back end without a word.
ifeq ($(origin CUDA) $(CUDA),file 0)
ifneq ($(and $(filter install deb,$(MAKECMDGOALS)),$(wildcard $(BUILD)/cuda/backend.cpp.o)),)
$(error $(BUILD) was made with CUDA, but $(NVCC) is not on this PATH; add NVCC=/path/to/nvcc, or CUDA=0 to do without)
endif
endif

test: $(INSTALLED)

.PHONY: install uninstall deb
install uninstall deb: export PREFIX := $(PREFIX)
install deb: export VERSION := $(VERSION)
install deb: export UNPACKED := $(UNPACKED)

install: $(INSTALLED)
	@src/install/install.sh $(INSTALLED) $(PUBLIC_HEADERS)

uninstall:
	@src/install/install.sh

deb: $(INSTALLED)
	@src/install/deb.sh "$(DEB)" $(INSTALLED) $(PUBLIC_HEADERS)
