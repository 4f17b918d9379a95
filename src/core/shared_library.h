#pragma once
#include <string>

namespace dusknet {

// A library that only some runs need, so the program starts without it. It stays loaded.
class SharedLibrary {
public:
    // `cure` ends the error when it cannot be loaded.
    SharedLibrary(const char* file, const std::string& cure);

    template <class T>
    T* find(const char* name) const {
        return reinterpret_cast<T*>(address_of(name));
    }

private:
    void* address_of(const char* name) const;

    void* handle_;
};

}  // namespace dusknet
