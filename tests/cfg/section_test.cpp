#include "cfg/section.h"

#include "support/harness.h"

using namespace dusknet;
using namespace dusknet::test;

TEST_CASE("a cfg reads the same however it was saved") {
    for (const std::string text :
         {"[net]\nwidth=32\nscales=.1,0.5\n", "\xEF\xBB\xBF[net]\r\nwidth=32\r\nscales=.1,0.5",
          "[net]\rwidth=32\rscales=.1,0.5\r", "\n\n  [ net ] # first\n\twidth = 32\t\n\n; no\nscales = .1 , 0.5,\n",
          "[net]\nwidth=32#pixels\nscales=.1,0.5 ; twice\nwidth=64\n", "[net]\nwidth=32.0\nscales=1e-1,+.5\n"}) {
        std::vector<Section> sections = parse_sections(text, "a.cfg");
        REQUIRE(sections.size() == 1);
        CHECK(sections[0].type() == "net");
        CHECK(sections[0].integer("width", {}) == 32);
        CHECK(sections[0].numbers("scales") == std::vector{0.1F, 0.5F});
    }
}

TEST_CASE("a malformed cfg is refused with its line and the cure") {
    const auto error = [](const std::string& text) {
        return error_of([&] {
            Section section = parse_sections(text, "a.cfg")[0];
            section.integer("width", {.min = 1});
            section.number("rate", {.fallback = 1});
            section.reject_unread_keys();
        });
    };
    CHECK_MENTIONS(error("[net]\n\nwidth 32"), "a.cfg:3: expected key=value");
    CHECK_MENTIONS(error("[net\nwidth=32"), "a.cfg:1");
    CHECK_MENTIONS(error("width=32"), "starts with [net]");
    CHECK_MENTIONS(error("[net]\nwidth=3x"), "a.cfg:2: [net] width needs a whole number, not \"3x\"");
    CHECK_MENTIONS(error("[net]\nwidth=0"), "at least 1");
    CHECK_MENTIONS(error("[net]\nwidth="), "has no value");
    CHECK_MENTIONS(error("[net]\nwidht=3"), "a.cfg:2: [net] has no key \"widht\"; did you mean \"width\"?");
    CHECK_MENTIONS(error("[net]\nwidth=3\nrate=0,5"), "a number such as 0.5");
    CHECK_MENTIONS(error("[net]\nwidth=3\nrate=nan"), "a.cfg:3");
    CHECK_MENTIONS(error(std::string("\xFF\xFE[\0n\0", 6)), "UTF-16");
}

TEST_CASE("a long value with many comment marks in it is read in one pass") {
    std::string value;
    for (int i = 0; i < 500'000; ++i) value += "x#";
    CHECK(parse_sections("[net]\nname=" + value + " # comment", "a.cfg")[0].text("name") == value);
}
