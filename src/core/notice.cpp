#include "core/notice.h"

#include <mutex>

namespace dusknet {
namespace {

std::recursive_mutex mutex;  // a listener may call the library
Listener current;

}  // namespace

void set_listener(Listener listener) {
    const std::lock_guard lock(mutex);
    current = std::move(listener);
}

void remark(Urgency urgency, const std::string& text) {
    const std::lock_guard lock(mutex);
    if (const Listener listener = current) listener(urgency, text);
}

}  // namespace dusknet
