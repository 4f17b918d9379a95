// Scratch folders, running the program, and skipping aloud.
#pragma once
#include <doctest/doctest.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/file.h"

namespace dusknet::test {

// Reasons and counts, printed after the run.
std::map<std::string, int>& skips();

// A path in the folder of real files (DUSKNET_SHARED, or ../shared), or a recorded skip when it is not there.
std::optional<Path> shared(const Path& relative);

// False, with a recorded skip, when there is no GPU. Tests that call it belong to the suite "gpu".
bool has_gpu();

// A folder that is removed with the object.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    const Path& path() const { return path_; }
    Path operator/(const Path& name) const { return path_ / name; }
    Path write(const Path& name, std::string_view contents) const;  // creates folders on the way

private:
    Path path_;
};

struct Outcome {
    int status;
    std::string out, err;
};

// The dusknet binary (DUSKNET_PROGRAM, or ./dusknet).
Path program();

// Runs it in `folder`, as a user would.
Outcome run_dusknet(const Path& folder, const std::vector<std::string>& arguments, std::string_view input = "");

// Runs a bash script there, with the program on its PATH.
Outcome run_shell(const Path& folder, const std::string& script);

// A file that ships beside the program, such as cfg/aafts.cfg.
Path project_file(const Path& relative);

// The text of the Error that the function throws, or "no error".
std::string error_of(const std::function<void()>& work);

}  // namespace dusknet::test

#define CHECK_MENTIONS(text, part)                                                                             \
    do {                                                                                                       \
        const std::string& whole_text = (text);                                                                \
        CHECK_MESSAGE(whole_text.find(part) != std::string::npos, whole_text, "\nlacks: ", std::string(part)); \
    } while (false)
