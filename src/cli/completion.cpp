#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/command_table.h"
#include "core/shipped.h"

namespace dusknet::cli {
namespace {

// With no choices, bash completes file names.
constexpr std::string_view script = R"(# Made by `dusknet completion`.
_dusknet() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} line="${{COMP_WORDS[*]:1:COMP_CWORD-1}} " choices= flags=
    case $line in
{}    esac
    if [[ $word == --* ]]; then
        choices=${{flags// -/ --}}
    elif [[ $word == -* ]]; then
        choices=$flags
    elif [[ $word == */* ]] && ! compgen -f -- "$word" > /dev/null; then
        choices='{}'
    fi
    COMPREPLY=($(compgen -W "$choices" -- "$word"))
}}
complete -o default -F _dusknet dusknet
)";

std::string cases() {
    std::string text;
    std::map<std::string_view, std::vector<std::string_view>> groups;  // each first word, and those that may follow
    for (const Command& command : all_commands()) {
        const size_t space = command.words.find(' ');
        auto& group = groups[command.words.substr(0, space)];
        if (space != std::string_view::npos) group.push_back(command.words.substr(space + 1));
        text += fmt::format("    '{} '*) flags=' -help", command.words);
        for (const Flag& flag : command.flags) text += fmt::format(" -{}", flag.name);
        text += "' ;;\n";
    }
    std::vector<std::string_view> firsts;
    for (const auto& [first, seconds] : groups) {
        firsts.push_back(first);
        if (!seconds.empty()) text += fmt::format("    '{} ') choices='{}' ;;\n", first, fmt::join(seconds, " "));
    }
    return text + fmt::format("    ' ') choices='{}' flags=' -help -version' ;;\n", fmt::join(firsts, " "));
}

// A checkout's folders may hold the user's files too, and their names must not become code.
bool is_plain(const std::string& name) {
    return std::ranges::all_of(name,
                               [](unsigned char c) { return std::isalnum(c) || c == '.' || c == '-' || c == '_'; });
}

std::set<std::string> shipped_names() {
    std::set<std::string> names;
    std::error_code absent;
    for (const std::string_view folder : shipped_folders)
        for (const auto& entry : std::filesystem::directory_iterator(shipped_home() / folder, absent))
            if (const std::string name = entry.path().filename(); entry.is_regular_file() && is_plain(name))
                names.insert(fmt::format("{}/{}", folder, name));
    return names;
}

int run(Arguments& /*arguments*/) {
    fmt::print(script, cases(), fmt::join(shipped_names(), " "));
    return 0;
}

const Registration registration([] {
    return Command{
        "completion", "", "Prints a bash script that completes commands, flags and the shipped files.", {}, run};
});

}  // namespace
}  // namespace dusknet::cli
