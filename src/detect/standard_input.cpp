#include "detect/standard_input.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/error.h"
#include "core/text_file.h"

namespace dusknet {
namespace {

std::vector<Path> folders_to_search(const Path& last) {
    std::error_code not_a_file;
    const Path list = std::filesystem::canonical("/dev/stdin", not_a_file);
    if (!std::filesystem::is_regular_file(list, not_a_file)) return {last};
    return {list.parent_path(), last};
}

bool is_readable(int timeout_ms) {
    pollfd request{.fd = STDIN_FILENO, .events = POLLIN};
    return ::poll(&request, 1, timeout_ms) > 0;
}

}  // namespace

StandardInput::StandardInput(SampleLayout layout, const Path& folder) : parser_(layout, folders_to_search(folder)) {}

void StandardInput::read_some() {
    char block[1 << 16];
    const ssize_t count = ::read(STDIN_FILENO, block, sizeof block);
    if (count < 0) fail("cannot read standard input: {}", std::strerror(errno));
    ended_ = count == 0;
    unfinished_.append(block, count);
    const size_t complete = ended_ ? unfinished_.size() : unfinished_.rfind('\n') + 1;
    if (unfinished_.size() - complete > longest_line) reject_long_line("standard input", lines_before_ + 1);
    const std::string_view text(unfinished_.data(), complete);
    for (Line& line : split_lines(text, "standard input"))
        lines_.push_back({lines_before_ + line.number, std::move(line.text)});
    lines_before_ += static_cast<int>(std::ranges::count(text, '\n'));
    unfinished_.erase(0, complete);
}

size_t StandardInput::waiting(size_t most) {
    while (lines_.size() < most && !ended_ && is_readable(0)) read_some();
    return std::min(lines_.size(), most);
}

std::vector<ListEntry> StandardInput::take(size_t most) {
    std::vector<ListEntry> entries;
    for (; entries.size() < most && waiting(1) > 0; lines_.pop_front()) {
        const Line& line = lines_.front();
        if (auto entry = parser_.parse(line.text, fmt::format("standard input:{}: ", line.number)))
            entries.push_back(std::move(*entry));
    }
    return entries;
}

bool StandardInput::wait() {
    if (waiting(1) > 0) return true;
    if (ended_) return false;
    is_readable(-1);
    return true;
}

}  // namespace dusknet
