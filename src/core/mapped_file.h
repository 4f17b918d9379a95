#pragma once
#include <string_view>

#include "core/file.h"

namespace dusknet {

// A large file's bytes, without a copy.
class MappedFile {
public:
    explicit MappedFile(const Path& path);
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile();

    std::string_view bytes() const { return {static_cast<const char*>(data_), size_}; }

private:
    void* data_ = nullptr;
    size_t size_ = 0;
};

}  // namespace dusknet
