// Text that is written as it is made, and never ends in the middle of a line.
#pragma once
#include <string_view>

#include "core/file.h"
#include "video/process.h"

namespace dusknet::video {

class LineFile {
public:
    // "-" is standard output.
    explicit LineFile(const Path& path);

    // If the disk fills, the part that did fit is taken back.
    void write(std::string_view lines);

private:
    std::string name_;
    Descriptor file_;
};

}  // namespace dusknet::video
