# The libraries that dusknet uses, as header:Debian package. Those that are missing are unpacked under $(BUILD).
NEEDED = fmt/core.h:libfmt-dev hwy/highway.h:libhwy-dev stb/stb_image.h:libstb-dev png.h:libpng-dev \
    libexif/exif-data.h:libexif-dev tiffio.h:libtiff-dev yaml-cpp/yaml.h:libyaml-cpp-dev \
    nlohmann/json.hpp:nlohmann-json3-dev pugixml.hpp:libpugixml-dev utf8proc.h:libutf8proc-dev \
    doctest/doctest.h:doctest-dev

HASH := \#
MISSING := $(strip $(shell printf '$(HASH)if !__has_include(<%s>)\n%s\n$(HASH)endif\n' $(subst :, ,$(NEEDED)) | $(CXX) -E -P -x c++ -))

ifneq ($(MISSING),)
UNPACKED := $(abspath $(BUILD))/libraries
MULTIARCH := $(shell $(CXX) -print-multiarch)
UNPACKED_LIB = $(UNPACKED)/usr/lib/$(MULTIARCH)
INCLUDES += -isystem "$(UNPACKED)/usr/include" -isystem "$(UNPACKED)/usr/include/$(MULTIARCH)"
UNPACKED_RPATH = -Wl,-rpath,"$(UNPACKED_LIB)"
UNPACKED_LINK_PATH = -Wl,-rpath-link,"$(UNPACKED_LIB)"
# The libraries' own needs become the program's, since its run path does not reach theirs.
LIBRARIES += -L"$(UNPACKED_LIB)" $(UNPACKED_RPATH) -Wl,--no-as-needed @"$(UNPACKED)/needs"
LIBRARIES_READY = $(BUILD)/libraries/has-$(subst $() ,+,$(MISSING))

# With its own lists and cache, apt needs no root. A link to a library that is already installed is pointed there.
APT = apt-get -qq -o Debug::NoLocking=1 -o APT::Sandbox::User=$$(id -un) \
    -o Dir::State::Lists="$(UNPACKED)/lists" -o Dir::Cache="$(UNPACKED)/cache"
$(LIBRARIES_READY):
	@echo "unpack $(MISSING)"
	@mkdir -p "$(UNPACKED)/lists/partial" "$(UNPACKED)/cache/archives/partial" "$(UNPACKED_LIB)"
	@$(APT) update && $(APT) install --download-only --no-install-recommends $(MISSING) || \
	    { echo "Install your system's packages for these libraries, then run make again: $(MISSING)"; exit 1; }
	@for package in "$(UNPACKED)"/cache/archives/*.deb; do dpkg -x "$$package" "$(UNPACKED)" || exit 1; done
	@for link in "$(UNPACKED_LIB)"/*.so; do \
	    test -e "$$link" || test ! -L "$$link" || ln -sf "/usr/lib/$(MULTIARCH)/$$(basename "$$(readlink "$$link")")" "$$link"; done
	@cd "$(UNPACKED_LIB)" && for name in $$(objdump -p *.so.* 2>/dev/null | awk '$$1 == "NEEDED" { print $$2 }' | sort -u); do \
	    test ! -e $$name || echo -l:$$name; done > "$(UNPACKED)/needs"
	@rm -rf "$(UNPACKED)/lists" "$(UNPACKED)/cache"
	@touch $@
endif

LIBRARIES += -lfmt -lhwy -lstb -lpng -lexif -ltiff -lyaml-cpp -lpugixml -lutf8proc

# For what leaves the checkout: the CUDA runtime is linked in, and no run path leads into $(BUILD).
PORTABLE_LIBRARIES = $(subst -lcudart,-lcudart_static -lrt,$(subst $(UNPACKED_RPATH),$(UNPACKED_LINK_PATH),$(LIBRARIES)))
