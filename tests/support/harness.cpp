#include "support/harness.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "core/error.h"
#include "cuda/backend.h"

namespace dusknet::test {
namespace {

Path from_environment(const char* variable, const Path& fallback) {
    const char* value = std::getenv(variable);
    return std::filesystem::absolute(value != nullptr ? value : fallback);
}

}  // namespace

std::map<std::string, int>& skips() {
    static std::map<std::string, int> reasons;
    return reasons;
}

std::optional<Path> shared(const Path& relative) {
    Path path = from_environment("DUSKNET_SHARED", "../shared") / relative;
    if (std::filesystem::exists(path)) return path;
    ++skips()["the folder of real files is missing (DUSKNET_SHARED)"];
    return {};
}

bool has_gpu() {
    const auto reason = cuda::unavailable();
    if (reason) ++skips()["no GPU (" + *reason + ")"];
    return !reason;
}

Scratch::Scratch() {
    std::string pattern = (std::filesystem::temp_directory_path() / "dusknet-test-XXXXXX").string();
    REQUIRE(::mkdtemp(pattern.data()) != nullptr);
    path_ = pattern;
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

Path Scratch::write(const Path& name, std::string_view contents) const {
    Path path = path_ / name;
    std::filesystem::create_directories(path.parent_path());
    write_file(path, contents);
    return path;
}

Path program() { return from_environment("DUSKNET_PROGRAM", "dusknet"); }

namespace {

Outcome run(const Path& folder, std::vector<std::string> words, std::string_view input) {
    const Scratch streams;
    const Path in = streams.write("in", input), out = streams / "out", err = streams / "err";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, in.c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, out.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, err.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());

    std::vector<char*> argv(words.size() + 1);
    for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
    pid_t child = 0;
    REQUIRE(posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    ::waitpid(child, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(out), read_file(err)};
}

}  // namespace

Outcome run_dusknet(const Path& folder, const std::vector<std::string>& arguments, std::string_view input) {
    std::vector<std::string> words = arguments;
    words.insert(words.begin(), program().string());
    return run(folder, words, input);
}

Outcome run_shell(const Path& folder, const std::string& script) {
    return run(folder, {"/bin/bash", "-c", "PATH=$(dirname \"$0\"):$PATH; " + script, program().string()}, "");
}

Path project_file(const Path& relative) {
    return from_environment("DUSKNET_PROJECT", program().parent_path()) / relative;
}

std::string error_of(const std::function<void()>& work) {
    try {
        work();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

}  // namespace dusknet::test
