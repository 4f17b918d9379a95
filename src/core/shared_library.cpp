#include "core/shared_library.h"

#include <dlfcn.h>

#include "core/error.h"

namespace dusknet {

SharedLibrary::SharedLibrary(const char* file, const std::string& cure)
    : handle_(::dlopen(file, RTLD_NOW | RTLD_GLOBAL)) {
    if (handle_ == nullptr) fail("{}; {}", ::dlerror(), cure);
}

void* SharedLibrary::address_of(const char* name) const {
    void* address = ::dlsym(handle_, name);
    if (address == nullptr) fail("{}", ::dlerror());
    return address;
}

}  // namespace dusknet
