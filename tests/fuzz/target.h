// A fuzzer's target is one reader. It may throw Error; anything else that stops it is a finding.
#pragma once
#include <functional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.h"

namespace dusknet::fuzz {

struct Target {
    std::string_view name;
    std::vector<std::string> (*seeds)();  // files that the reader accepts
    void (*read)(std::string_view input);
    bool (*admits)(std::string_view input) = nullptr;  // if given, other inputs are dropped unread
};

std::vector<Target> network_targets();
std::vector<Target> data_set_targets();
std::vector<Target> sensor_targets();

// Writes a file under scratch/ in the working directory. Its name must not come from the input.
Path scratch_file(const Path& name, std::string_view contents);

// For what a reader promises of anything that it accepts.
void require(bool holds, std::source_location place = std::source_location::current());

// Tries each, so that one's Error does not hide the others. If all of them fail, so does this.
void try_each(std::initializer_list<std::function<void()>> readers);

template <class T>
std::string bytes_of(std::initializer_list<T> values) {
    return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

}  // namespace dusknet::fuzz
