// Takes the place of core/mapped_file.cpp: ASan sees a read past a block on the heap, but not past a mapped file.
#include "core/mapped_file.h"

namespace dusknet {

MappedFile::MappedFile(const Path& path) {
    const std::string contents = read_file(path);
    size_ = contents.size();
    data_ = new char[size_];
    contents.copy(static_cast<char*>(data_), size_);
}

MappedFile::~MappedFile() { delete[] static_cast<char*>(data_); }

}  // namespace dusknet
