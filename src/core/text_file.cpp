#include "core/text_file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/error.h"

namespace dusknet {

void require_text(std::string_view text, const std::string& origin) {
    if (text.find('\0') != std::string_view::npos || text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        fail("{}: is UTF-16 or not text at all; check the file name, or save it as UTF-8", origin);
}

void reject_long_line(const std::string& origin, size_t number) {
    fail("{}:{}: is past the limit of {} bytes in a line; is this the right file?", origin, number, longest_line);
}

std::string read_text(const Path& path) {
    const std::string name = path.string();
    std::ifstream file(path, std::ios::binary);
    if (!file) fail("{}: cannot open it: {}", name, std::strerror(errno));
    const size_t stated_size = std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path) : 0;
    std::string text;
    size_t line_start = 0;
    for (char block[1 << 16]; file.read(block, sizeof block) || file.gcount() > 0;) {
        const std::string_view piece(block, file.gcount());
        require_text(piece, name);
        if (text.size() + std::min(piece.find_first_of("\r\n"), piece.size()) - line_start > longest_line)
            reject_long_line(name, std::ranges::count(text, '\n') + 1);
        if (const size_t end = piece.find_last_of("\r\n"); end != std::string_view::npos)
            line_start = text.size() + end + 1;
        text += piece;
        if (std::max(stated_size, text.size()) > largest_text_file)
            fail("{}: is past the limit of {} MiB for a text file", name, largest_text_file >> 20);
    }
    if (file.bad()) fail("{}: cannot read it: {}", name, std::strerror(errno));
    return text;
}

}  // namespace dusknet
