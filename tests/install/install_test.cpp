// `make install`, `make uninstall` and `make deb`, as a user would run them.
#include <fmt/core.h>

#include "api/dusknet.h"
#include "support/harness.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

bool has_tool(const std::string& name) {
    const bool found = run_shell(".", "command -v " + name).status == 0;
    if (!found) ++skips()[name + " is not installed"];
    return found;
}

// In the script, `project_make` runs the project's Makefile.
Outcome try_script(const Scratch& folder, const std::string& script) {
    return run_shell(folder.path(),
                     fmt::format("set -e; unset LD_LIBRARY_PATH DESTDIR DUSKNET_HOME; export OMP_NUM_THREADS=1; "
                                 "project_make() {{ make -s --no-print-directory -C '{}' \"$@\"; }}; {}",
                                 project_file("").string(), script));
}

std::string output_of(const Scratch& folder, const std::string& script) {
    const Outcome outcome = try_script(folder, script);
    REQUIRE_MESSAGE(outcome.status == 0, script, "\n", outcome.out, outcome.err);
    return outcome.out;
}

void make_pair(const Scratch& folder) {
    output_of(folder,
              "dusknet synth scenes -count 2; cp $(ls scenes/rgb/* | head -1) colour.jpg; "
              "cp $(ls scenes/depth/* | head -1) depth.png");
}

// The shipped model may change, so the threshold is low and any box will do.
const std::string pair_and_settings = " colour.jpg depth.png depth_scale=1000 camera=300,300,160,120 thresh=0.0001";
const std::string pair_and_flags = " colour.jpg depth.png -depth_scale 1000 -camera 300,300,160,120 -thresh 0.0001";

void check_works_alone(const Scratch& folder, const std::string& prefix) {
    const std::string program = prefix + "/bin/dusknet";
    CHECK(output_of(folder, program + " -version") == "dusknet " DUSKNET_VERSION "\n");

    const std::string needs = output_of(folder, fmt::format("ldd {} {}/lib/libdusknet.so", program, prefix));
    for (const char* unwanted : {"not found", "libcudart", "libcublas", "/libraries/usr/"})
        CHECK_MESSAGE(needs.find(unwanted) == std::string::npos, needs);

    const Outcome found =
        try_script(folder, program + " detector test data/people.data cfg/people.cfg weights/people.weights" +
                               pair_and_flags + " -nogpu -out found.json");
    REQUIRE_MESSAGE(found.status == 0, found.err);
    CHECK_MENTIONS(found.err, prefix + "/share/dusknet: data/people.data, cfg/people.cfg, weights/people.weights");
    CHECK_MENTIONS(read_file(folder / "found.json"), "\"position\"");
}

}  // namespace

TEST_CASE("install: a copy works after it is moved, also from pkg-config and CMake") {
    const Scratch folder;
    make_pair(folder);
    output_of(
        folder,
        "project_make install DESTDIR=\"$PWD/staged here\" PREFIX=/opt/dusknet; mv 'staged here/opt/dusknet' moved");
    check_works_alone(folder, "moved");
    CHECK(std::filesystem::exists(folder / "moved/share/doc/dusknet/docs/images/scenes.jpg"));
    CHECK_MENTIONS(read_file(folder / "moved/share/bash-completion/completions/dusknet"), "weights/people.weights");

    if (!has_tool("pkg-config") || !has_tool("cmake")) return;
    const std::string examples = "'" + project_file("examples").string() + "'";
    const std::string with_pkg_config = "export PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig; ";
    CHECK(output_of(folder, with_pkg_config + "pkg-config --modversion dusknet") == DUSKNET_VERSION "\n");
    output_of(folder,
              with_pkg_config + fmt::format("cc {0}/detect.c $(pkg-config --cflags --libs dusknet) -o shared; "
                                            "cc {0}/detect.c $(pkg-config --cflags --libs dusknet-static) -o static",
                                            examples));
    output_of(folder,
              fmt::format("cmake -S {}/cmake -B made -DCMAKE_PREFIX_PATH=$PWD/moved; cmake --build made", examples));
    const std::string expected = output_of(folder, "./shared" + pair_and_settings);
    CHECK_MENTIONS(expected, " position ");
    for (const char* program : {"made/detect", "DUSKNET_HOME=moved/share/dusknet ./static",
                                "DUSKNET_HOME=moved/share/dusknet made/detect-static"})
        CHECK_MESSAGE(output_of(folder, program + pair_and_settings) == expected, std::string(program));
}

TEST_CASE("install: uninstall removes what any install put there, and nothing else") {
    const Scratch folder;
    folder.write("my prefix/bin/other", "");
    const std::string list = "; find 'my prefix' | LC_ALL=C sort", prefix = " PREFIX=\"$PWD/my prefix\"";
    output_of(folder, "mkdir 'my prefix/include'; project_make install" + prefix);

    // As if an older version had shipped another file.
    output_of(folder,
              "cd 'my prefix'; touch share/dusknet/cfg/old.cfg share/dusknet/weights/mine.weights; "
              "sed -i '1i share/dusknet/cfg/old.cfg' share/dusknet/installed_files");
    output_of(folder, "project_make install" + prefix);
    CHECK(!exists(folder / "my prefix/share/dusknet/cfg/old.cfg"));

    CHECK(output_of(folder, "project_make uninstall >&2" + prefix + list) ==
          "my prefix\nmy prefix/bin\nmy prefix/bin/other\nmy prefix/include\nmy prefix/share\nmy prefix/share/dusknet\n"
          "my prefix/share/dusknet/weights\nmy prefix/share/dusknet/weights/mine.weights\n");
    const Outcome again = try_script(folder, "project_make uninstall" + prefix);
    CHECK(again.status != 0);
    CHECK_MENTIONS(again.err, "is not installed in");
}

TEST_CASE("install: the Debian package declares its needs, and works") {
    if (!has_tool("dpkg-shlibdeps")) return;
    const Scratch folder;
    make_pair(folder);
    output_of(folder, "project_make deb DEB=$PWD/dusknet.deb; dpkg-deb -x dusknet.deb unpacked");
    CHECK(output_of(folder, "dpkg-deb -f dusknet.deb Version") == DUSKNET_VERSION "\n");
    const std::string needs = output_of(folder, "dpkg-deb -f dusknet.deb Depends");
    CHECK_MENTIONS(needs, "libgomp1 (>= ");
    CHECK(needs.find("cuda") == std::string::npos);
    check_works_alone(folder, "unpacked/usr");
}
