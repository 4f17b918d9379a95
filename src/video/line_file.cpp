#include "video/line_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/error.h"
#include "video/stop.h"

namespace dusknet::video {

LineFile::LineFile(const Path& path)
    : name_(path == "-" ? "standard output" : path.string()),
      file_(path == "-" ? ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                        : ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    if (file_.number() < 0) fail("{}: cannot write it: {}", name_, std::strerror(errno));
}

void LineFile::write(std::string_view lines) {
    pollfd request{.fd = file_.number(), .events = POLLOUT};
    if (!wait_for({&request, 1})) return;  // Ctrl-C must work even if nobody reads the pipe
    const size_t written = write_all(file_, std::as_bytes(std::span(lines)));
    if (written == lines.size()) return;
    if (errno == EPIPE) fail("{} was closed by its reader", name_);
    const std::string reason = std::strerror(errno);
    const off_t whole = ::lseek(file_.number(), -static_cast<off_t>(written), SEEK_CUR);
    const bool is_whole = written == 0 || ::ftruncate(file_.number(), whole) == 0;
    fail("{}: cannot write it: {}{}", name_, reason, is_whole ? "" : "; its last line is cut short");
}

}  // namespace dusknet::video
