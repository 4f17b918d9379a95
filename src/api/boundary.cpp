#include "api/boundary.h"

#include <cstdlib>
#include <string>

#include "core/memory.h"
#include "core/notice.h"

namespace dusknet::api {
namespace {

thread_local std::string error_text;

dusknet_status failure(dusknet_status status, const char* text) noexcept {
    try {
        error_text = text;
    } catch (const std::bad_alloc&) {
        error_text = "out of memory";  // fits within the string object itself
    }
    return status;
}

}  // namespace

dusknet_status guarded(const std::function<void()>& work) noexcept {
    try {
        work();
        return DUSKNET_OK;
    } catch (const std::bad_alloc&) {
        return failure(DUSKNET_OUT_OF_MEMORY, "out of memory");
    } catch (const OutOfMemory& error) {
        return failure(DUSKNET_OUT_OF_MEMORY, error.what());
    } catch (const std::exception& error) {
        return failure(DUSKNET_ERROR, error.what());
    } catch (...) {
        return failure(DUSKNET_ERROR, "a callback threw an exception");
    }
}

void* allocate_for_caller(size_t bytes) {
    void* memory = std::calloc(bytes + 1, 1);
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
}

char* text_for_caller(std::string_view text) {
    auto* copy = static_cast<char*>(allocate_for_caller(text.size() + 1));
    text.copy(copy, text.size());
    return copy;
}

}  // namespace dusknet::api

const char* dusknet_error() { return dusknet::api::error_text.c_str(); }

const char* dusknet_version() { return DUSKNET_VERSION; }

void dusknet_free(void* memory) { std::free(memory); }

void dusknet_set_log(dusknet_log log, void* context) {
    using dusknet::Urgency;
    if (log == nullptr) return dusknet::set_listener({});
    dusknet::set_listener([log, context](Urgency urgency, const std::string& text) {
        log(urgency == Urgency::warning ? 1 : 0, text.c_str(), context);
    });
}
