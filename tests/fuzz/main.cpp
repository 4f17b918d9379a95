// dusknet-fuzz --NAME [libFuzzer's arguments] fills seeds/ and scratch/ in the working directory, and fuzzes.
// With no arguments it lists the names.
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "core/error.h"
#include "core/parallel.h"
#include "fuzz/target.h"

namespace dusknet::fuzz {
namespace {

Target chosen;

// Unlike write_file, this does not wait for the disk.
void replace_file(const Path& path, std::string_view contents) {
    if (!std::filesystem::remove(path)) std::filesystem::create_directories(path.parent_path());
    require((std::ofstream(path, std::ios::binary) << contents).flush().good());
}

// A seed that is refused would leave most of its reader untried, so its Error is not caught.
void write_seeds() {
    const std::vector<std::string> seeds = chosen.seeds();
    for (size_t i = 0; i < seeds.size(); ++i) {
        replace_file(fmt::format("seeds/{}", i), seeds[i]);
        require(chosen.admits == nullptr || chosen.admits(seeds[i]));
        chosen.read(seeds[i]);
    }
}

void choose(std::string_view flag) {
    for (const auto& targets : {network_targets(), data_set_targets(), sensor_targets()}) {
        for (const Target& target : targets) {
            if (flag.empty()) fmt::print("{}\n", target.name);
            if (flag.starts_with("--") && flag.substr(2) == target.name) chosen = target;
        }
    }
    if (flag.empty()) std::exit(0);
    if (chosen.read == nullptr) {
        fmt::print(stderr, "{} is not a target; dusknet-fuzz with no arguments lists them\n", flag);
        std::exit(2);
    }
}

}  // namespace

Path scratch_file(const Path& name, std::string_view contents) {
    Path path = "scratch" / name;
    replace_file(path, contents);
    return path;
}

void require(bool holds, std::source_location place) {
    if (holds) return;
    fmt::print("{}:{}: does not hold\n", place.file_name(), place.line());  // run.sh closes standard error
    std::fflush(stdout);
    std::abort();
}

void try_each(std::initializer_list<std::function<void()>> readers) {
    size_t failures = 0;
    for (const auto& read : readers) {
        try {
            read();
        } catch (const Error&) {
            if (++failures == readers.size()) throw;
        }
    }
}

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
    choose(*argc > 1 ? (*argv)[1] : "");
    set_thread_count(1);
    write_seeds();
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string_view input(reinterpret_cast<const char*>(data), size);
    if (chosen.admits != nullptr && !chosen.admits(input)) return -1;
    try {
        chosen.read(input);
    } catch (const Error& error) {
        require(*error.what() != '\0');
    }
    return 0;
}

}  // namespace dusknet::fuzz
