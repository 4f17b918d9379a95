#pragma once
#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace dusknet {

using Path = std::filesystem::path;

// The whole file. Pipes work too.
std::string read_file(const Path& path);

// Replaces a file only once all of it is on disk, so a full disk or a killed process leaves the old one whole.
// A device or a pipe, such as /dev/stdout, is written directly.
class AtomicFile {
public:
    explicit AtomicFile(Path path);
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;
    ~AtomicFile();

    const Path& path() const { return path_; }
    void write(std::span<const std::byte> bytes);
    void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
    void commit();

private:
    [[noreturn]] void refuse() const;

    Path path_, temporary_;
    int descriptor_ = -1;
};

void write_file(const Path& path, std::string_view contents);

// Creates the folder if need be, and fails now if files cannot be written there later.
void prepare_folder(const Path& folder);

}  // namespace dusknet
