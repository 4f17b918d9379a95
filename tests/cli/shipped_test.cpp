// What a user meets away from the checkout: the shipped files, and completion.
#include "support/harness.h"

using namespace dusknet;
using namespace dusknet::test;

TEST_CASE("shipped files are found from any folder, and the user's own come first") {
    const Scratch folder;
    const Outcome found = run_dusknet(folder.path(), {"summary", "cfg/aafts-tiny.cfg", "-json"});
    CHECK(found.status == 0);
    CHECK(found.out.starts_with("{"));
    CHECK_MENTIONS(found.err, "Not in this folder, so taken from ");
    CHECK_MENTIONS(found.err, ": cfg/aafts-tiny.cfg\n");

    for (const char* name : {"cfg/absent.cfg", "aafts-tiny.cfg", "cfg/../Makefile"}) {
        const Outcome absent = run_dusknet(folder.path(), {"summary", name});
        CHECK(absent.status == 1);
        CHECK_MENTIONS(absent.err, std::string("error: ") + name + ": cannot open it");
    }

    folder.write("cfg/aafts-tiny.cfg", "[net]\nwidth=8\nheight=8\n[convolutional]\nname=mine\n");
    const Outcome own = run_dusknet(folder.path(), {"summary", "cfg/aafts-tiny.cfg"});
    CHECK_MENTIONS(own.out, "mine");
    CHECK(own.err.find("taken from") == std::string::npos);
}

TEST_CASE("shipped files are reported after the device, and are never an output") {
    const Scratch folder;
    const Outcome outcome = run_dusknet(folder.path(), {"detector", "test", "data/people.data", "cfg/aafts-tiny.cfg",
                                                        "absent.weights", "-names", "data/cars.names", "-nogpu"});
    CHECK(outcome.err.starts_with("CPU"));
    CHECK_MENTIONS(outcome.err, ": data/people.data, cfg/aafts-tiny.cfg, data/cars.names\n");
    CHECK_MENTIONS(outcome.err, "error: absent.weights");

    const Outcome output =
        run_dusknet(folder.path(), {"partial", "absent.cfg", "absent.weights", "cfg/aafts.cfg", "1"});
    CHECK(output.err.find("taken from") == std::string::npos);
}

TEST_CASE("completion offers commands, flags and shipped files") {
    const Scratch folder;
    const auto choices = [&](const std::string& words) {
        return run_shell(folder.path(), "source <(dusknet completion); COMP_WORDS=(dusknet " + words +
                                            "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _dusknet; echo ${COMPREPLY[@]}")
            .out;
    };
    CHECK(choices("dete") == "detect detector\n");
    CHECK(choices("detector tr") == "train\n");
    CHECK(choices("detector test a.data -ext") == "-ext_output\n");
    CHECK(choices("detector test --ext") == "--ext_output\n");
    CHECK(choices("summary -ext") == "\n");
    CHECK(choices("summary cfg/aafts-t") == "cfg/aafts-tiny.cfg\n");
    CHECK(choices("summary ''") == "\n");  // which leaves it to bash's file names
    folder.write("cfg/aafts-trained.cfg", "");
    CHECK(choices("summary cfg/aafts-t") == "\n");
}
