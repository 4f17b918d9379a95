// What every function of the C interface does on its way in and out.
#pragma once
#include <functional>
#include <string_view>

#include "api/dusknet.h"
#include "core/error.h"

namespace dusknet::api {

// Turns whatever the work throws into a status and this thread's dusknet_error().
dusknet_status guarded(const std::function<void()>& work) noexcept;

template <class T>
T* required(T* pointer, std::string_view name) {
    if (pointer == nullptr) fail("{}: is a null pointer", name);
    return pointer;
}

// An output argument, cleared so that a failure leaves nothing to free.
template <class T>
T& output(T* pointer, std::string_view name) {
    return *required(pointer, name) = {};
}

// For dusknet_free().
void* allocate_for_caller(size_t bytes);
char* text_for_caller(std::string_view text);

}  // namespace dusknet::api
