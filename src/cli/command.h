// A command declares its words, arguments and flags; parsing, -help and spelling hints follow from that.
#pragma once
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cfg/section.h"

namespace dusknet::cli {

struct Flag {
    std::string_view name;   // without the dash
    std::string_view value;  // how the help spells its value; empty for a switch, and with spaces if it takes several
    std::string_view help;
};

struct Arguments {
    std::vector<std::string> positional;
    Section flags{"", "the command line"};                       // a switch that is present has the value 1
    std::multimap<std::string, std::vector<std::string>> lists;  // the flags with several values, which may repeat
};

struct Command {
    std::string_view words;      // "detector train"
    std::string_view arguments;  // "DATA CFG [WEIGHTS]": brackets mark optional ones, and ... any number more
    std::string_view summary;
    std::vector<Flag> flags;
    int (*run)(Arguments& arguments);  // the exit status
};

// A command's file registers it with one such object at namespace scope.
struct Registration {
    explicit Registration(Command (*describe)());
};

// Joins groups of flags that several commands share.
std::vector<Flag> operator+(std::vector<Flag> flags, const std::vector<Flag>& more);

// Fails if the output is one of the inputs, under any name.
void refuse_to_overwrite(const Path& output, std::span<const std::string> inputs);

// Runs one command line, without the program's name. Errors are thrown.
int dispatch(std::span<const std::string> line);

}  // namespace dusknet::cli
