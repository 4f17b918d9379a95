#include "core/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/error.h"

namespace dusknet {

MappedFile::MappedFile(const Path& path) {
    std::error_code error;
    size_ = std::filesystem::file_size(path, error);
    if (error) fail("{}: cannot be read: {}", path.string(), error.message());
    if (size_ == 0) return;
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) fail("{}: cannot be read: {}", path.string(), std::strerror(errno));
    data_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
    const int reason = errno;
    ::close(descriptor);
    if (data_ == MAP_FAILED) fail("{}: cannot be read: {}", path.string(), std::strerror(reason));
}

MappedFile::~MappedFile() {
    if (size_ > 0) ::munmap(data_, size_);
}

}  // namespace dusknet
