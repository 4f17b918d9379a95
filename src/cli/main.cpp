#include <csignal>
#include <cstdio>
#include <exception>
#include <new>

#include "cli/command.h"
#include "core/memory.h"
#include "core/notice.h"

int main(int argc, char** argv) {
    std::signal(SIGXFSZ, SIG_IGN);  // a file size limit then gives an error that names the file
    dusknet::set_listener([](dusknet::Urgency urgency, const std::string& text) {
        std::fprintf(stderr, "%s%s\n", urgency == dusknet::Urgency::warning ? "warning: " : "", text.c_str());
    });
    try {
        const std::vector<std::string> line(argv + 1, argv + argc);
        const int status = dusknet::cli::dispatch(line);
        if (std::fflush(stdout) != 0) dusknet::fail("cannot write to standard output");
        return status;
    } catch (const std::bad_alloc&) {
        std::fputs("error: out of memory; use a smaller batch or input size, or more subdivisions\n", stderr);
    } catch (const dusknet::OutOfMemory& error) {
        std::fprintf(stderr, "error: %s; use a smaller input size, batch or network\n", error.what());
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
    }
    return 1;
}
