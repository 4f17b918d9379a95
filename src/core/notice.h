// Remarks for the user that are not errors. A library must not print, so they go wherever the program says.
#pragma once
#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <string>

namespace dusknet {

enum class Urgency : uint8_t { notice, warning };

// For the whole process. It is called on any thread, one call at a time. Without one, remarks are dropped.
using Listener = std::function<void(Urgency, const std::string&)>;
void set_listener(Listener listener);

// The text has no final newline.
void remark(Urgency urgency, const std::string& text);

template <class... Args>
void notice(fmt::format_string<Args...> format, Args&&... args) {
    remark(Urgency::notice, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
    remark(Urgency::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace dusknet
