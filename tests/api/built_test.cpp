// The libraries, the examples and the Python package, as make leaves them beside the test program.
#include <fmt/core.h>

#include <cmath>

#include "api/studio.h"

namespace dusknet::test {
namespace {

// With $B for the build folder, $P for the project, and python for one that finds the package.
Outcome run_built(const Path& folder, const std::string& script) {
    const Path build = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    return run_shell(folder, fmt::format(R"(export B="{}" P="{}" OMP_WAIT_POLICY=passive; export PYTHONPATH="$B/python"
                                            python() {{ command "${{DUSKNET_PYTHON:-python3}}" -B "$@"; }}; {})",
                                         build.string(), project_file("").string(), script));
}

bool has_numpy() {
    const bool found = run_built(".", "python -c 'import numpy'").status == 0;
    if (!found) ++skips()["Python has no NumPy (DUSKNET_PYTHON)"];
    return found;
}

std::string printed(const Objects& objects) {
    std::string text;
    for (const Object& it : objects) {
        text += fmt::format("person {:.4f} box {:.1f} {:.1f} {:.1f} {:.1f}", it.score, it.left, it.top, it.right,
                            it.bottom);
        if (!std::isnan(it.distance)) text += fmt::format(" distance {:.3f}", it.distance);
        if (!std::isnan(it.x)) text += fmt::format(" position {:.3f} {:.3f} {:.3f}", it.x, it.y, it.z);
        text += '\n';
    }
    return text;
}

std::vector<std::string> examples() {
    std::vector<std::string> commands{"\"$B/bin/detect-cpp\"", "\"$B/bin/detect-c\""};
    if (has_numpy()) commands.emplace_back("python \"$P/examples/detect.py\"");
    return commands;
}

}  // namespace

TEST_CASE("built library: only the interface is exported, and no CUDA library is needed") {
    const std::string declared =
        run_built(".", R"(grep -o 'dusknet_[a-z_]*(' "$P/src/api/dusknet.h" | tr -d '(' | sort -u)").out;
    CHECK_MENTIONS(declared, "dusknet_detect\n");
    const std::string names = R"( --defined-only | awk 'NF == 3 && $2 != "A" { sub("@.*", "", $3); print $3 }' | sort)";
    CHECK(run_built(".", "nm -D \"$B/lib/libdusknet.so\"" + names).out == declared);
    CHECK(run_built(".", "nm -g \"$B/lib/libdusknet.a\"" + names).out == declared);
    const std::string dynamic = run_built(".", "readelf -d \"$B/lib/libdusknet.so\"").out;
    CHECK_MENTIONS(dynamic, "soname: [libdusknet.so.0]");
    CHECK(dynamic.find("libcu") == std::string::npos);
}

TEST_CASE("built library: the C++, C and Python examples print the same detections, and nothing else") {
    const Studio studio;
    const Objects expected = studio.open().detect(*studio.image("colour.png"), *studio.image("depth.png"));
    std::string settings;
    for (const std::string& setting : Studio::settings()) settings += " " + setting;
    for (const std::string& example : examples()) {
        const std::string command = "export DUSKNET_HOME=$PWD; " + example;
        const Outcome found =
            run_built(studio.path(), std::string(command).append(" colour.png depth.png").append(settings));
        CHECK(found.out == printed(expected));
        CHECK(found.err.empty());
        const Outcome refused = run_built(studio.path(), command + " colour.png absent.png");
        CHECK(refused.status == 1);
        CHECK_MENTIONS(refused.err, "absent.png");
    }
}

TEST_CASE("built library: from any folder, the shipped model places the people of a real pair") {
    const auto real = shared("data/realsense");
    if (!real) return;
    const Scratch elsewhere;
    const std::string arguments = fmt::format(
        R"( "{0}/color/00030.png" "{0}/depth/00030.png" "calibration={0}/cam_params_realsense.json" depth_scale=1000 threads=1)",
        real->string());
    std::string first;
    for (const std::string& example : examples()) {
        const Outcome found = run_built(elsewhere.path(), example + arguments);
        CHECK_MESSAGE(found.out.starts_with("person "), found.err);
        CHECK_MENTIONS(found.out, " position ");
        if (first.empty()) first = found.out;
        CHECK(found.out == first);
    }
}

TEST_CASE("built library: the Python package passes its tests") {
    if (!has_numpy()) return;
    const Studio studio;
    const Outcome outcome =
        run_built(studio.path(), R"(export DUSKNET_HOME=$PWD; python -m unittest discover "$P/tests/python")");
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    CHECK(outcome.out.empty());
}

TEST_CASE("built library: Python reads arrays on the GPU, once their stream has written them" *
          doctest::test_suite("gpu")) {
    if (!has_gpu() || !has_numpy()) return;
    if (run_built(".", R"(test -d "$B/shared-runtime")").status != 0) {
        ++skips()["the Python package is not built"];
        return;
    }
    const Studio studio;
    const Outcome outcome =
        run_built(studio.path(),
                  R"(export DUSKNET_HOME=$PWD PYTHONPATH="$B/shared-runtime"; python "$P/tests/python/on_gpu.py")");
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
}

}  // namespace dusknet::test
