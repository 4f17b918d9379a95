#include "core/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "core/error.h"

namespace dusknet {

namespace fs = std::filesystem;

std::string read_file(const Path& path) {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
    if (!file) fail("{}: cannot open it: {}", path.string(), std::strerror(errno));
    std::string contents;
    const auto check_size = [&](size_t bytes) {
        constexpr size_t largest_file = size_t{4} << 30;
        if (bytes > largest_file) fail("{}: is past the limit of {} GiB for a file", path.string(), largest_file >> 30);
        return bytes;
    };
    if (fs::is_regular_file(path)) contents.reserve(check_size(fs::file_size(path)));
    char block[1 << 16];
    while (const size_t count = std::fread(block, 1, sizeof block, file.get()))
        check_size(contents.append(block, count).size());
    if (std::ferror(file.get()) != 0) fail("{}: cannot read it: {}", path.string(), std::strerror(errno));
    return contents;
}

AtomicFile::AtomicFile(Path path) : path_(std::move(path)) {
    const bool special = fs::exists(path_) && !fs::is_regular_file(path_);
    if (!special) {
        if (fs::is_symlink(path_)) path_ = fs::weakly_canonical(path_);
        temporary_ = path_.string() + ".partial";
    }
    descriptor_ = ::open((special ? path_ : temporary_).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor_ < 0) refuse();
}

AtomicFile::~AtomicFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::refuse() const { fail("{}: cannot write it: {}", path_.string(), std::strerror(errno)); }

void AtomicFile::write(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) refuse();
        if (written > 0) bytes = bytes.subspan(written);
    }
}

void AtomicFile::commit() {
    if (temporary_.empty()) return;
    if (::fsync(descriptor_) != 0 || ::rename(temporary_.c_str(), path_.c_str()) != 0) refuse();
    temporary_.clear();
}

void write_file(const Path& path, std::string_view contents) {
    AtomicFile file(path);
    file.write(contents);
    file.commit();
}

void prepare_folder(const Path& folder) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) fail("{}: cannot create the folder: {}", folder.string(), error.message());
    std::string probe = (folder / ".writable-XXXXXX").string();
    const int descriptor = ::mkstemp(probe.data());
    if (descriptor < 0) fail("{}: cannot write in the folder: {}", folder.string(), std::strerror(errno));
    ::close(descriptor);
    ::unlink(probe.c_str());
}

}  // namespace dusknet
