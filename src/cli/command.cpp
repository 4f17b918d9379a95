#include "cli/command.h"

#include <algorithm>
#include <optional>

#include "api/dusknet.h"
#include "cli/command_table.h"
#include "cli/device.h"
#include "cli/shipped_arguments.h"
#include "core/error.h"
#include "core/shipped.h"
#include "core/text.h"

namespace dusknet::cli {
namespace {

std::vector<Command>& commands() {
    static std::vector<Command> all;
    return all;
}

std::optional<std::string_view> flag_name(std::string_view word) {
    if (word.size() < 2 || word[0] != '-' || parse_number(word)) return {};
    word.remove_prefix(word[1] == '-' ? 2 : 1);
    return word.substr(0, word.find('='));
}

const Flag* find_flag(const Command& command, std::string_view name) {
    const auto flag = std::ranges::find(command.flags, name, &Flag::name);
    return flag == command.flags.end() ? nullptr : &*flag;
}

struct Parsed {
    Arguments arguments;
    std::string problem;  // held back until the line is known to be this command's
};

// Takes the values that follow the flag at line[i], and gives the place of the last.
size_t take_list(const Flag& flag, std::span<const std::string> line, size_t i, Parsed& parsed) {
    const size_t count = split(flag.value, " ").size();
    std::vector<std::string> values;
    if (const size_t equals = line[i].find('='); equals != std::string::npos)
        values.push_back(line[i].substr(equals + 1));
    while (values.size() < count && i + 1 < line.size() && !flag_name(line[i + 1])) values.push_back(line[++i]);
    if (values.size() < count)
        parsed.problem = fmt::format("needs {0} values after -{1}: -{1} {2}", count, flag.name, flag.value);
    parsed.arguments.lists.emplace(flag.name, values);
    return i;
}

Parsed parse(const Command& command, std::span<const std::string> line) {
    Parsed parsed;
    for (size_t i = 0; i < line.size(); ++i) {
        if (line[i] == "--") {  // the rest are arguments, even if they start with a dash
            auto& positional = parsed.arguments.positional;
            positional.insert(positional.end(), line.begin() + static_cast<ptrdiff_t>(i) + 1, line.end());
            break;
        }
        const auto name = flag_name(line[i]);
        if (!name) {
            parsed.arguments.positional.push_back(line[i]);
            continue;
        }
        const Flag* flag = find_flag(command, *name);
        if (flag != nullptr && flag->value.find(' ') != std::string_view::npos) {
            i = take_list(*flag, line, i, parsed);
            continue;
        }
        const size_t equals = line[i].find('=');
        std::string value = "1";
        if (flag == nullptr) {
            std::vector<std::string> known;
            known.reserve(command.flags.size());
            for (const Flag& other : command.flags) known.push_back(fmt::format("-{}", other.name));
            const std::string hint = suggestion(fmt::format("-{}", *name), known);
            if (parsed.problem.empty())
                parsed.problem = fmt::format("has no flag {}{}", line[i], hint.empty() ? "; -help lists them" : hint);
        } else if (equals != std::string::npos) {
            value = line[i].substr(equals + 1);
        } else if (!flag->value.empty()) {
            const bool has_value =
                i + 1 < line.size() && !(flag_name(line[i + 1]) && line[i + 1].find(',') == std::string::npos);
            if (has_value)
                value = line[++i];
            else
                parsed.problem = fmt::format("needs a value after -{0}: -{0} {1}", *name, flag->value);
        }
        parsed.arguments.flags.replace({std::string(*name), value, fmt::format("-{}", *name)});
    }
    return parsed;
}

void print_help(const Command& command) {
    fmt::print("usage: dusknet {} {}\n\n{}\n\n", command.words, command.arguments, command.summary);
    for (const Flag& flag : command.flags)
        fmt::print("  {:29} {}\n", fmt::format("-{} {}", flag.name, flag.value), flag.help);
}

void print_commands(FILE* stream) {
    fmt::print(stream, "usage: dusknet COMMAND ...\n\n");
    for (const Command& command : all_commands())
        fmt::print(stream, "  {} {}\n      {}\n", command.words, command.arguments, command.summary);
    fmt::print(stream, "\nAdd -help to a command for its flags; -version gives the version.\n");
    fmt::print(stream, "Names such as cfg/people.cfg work from any folder: those files are in {}\n",
               shipped_home().string());
}

void check_argument_count(const Command& command, size_t count) {
    const auto names = split(command.arguments, " ");
    const size_t required = std::ranges::count_if(names, [](auto name) { return name[0] != '['; });
    const bool open_ended = command.arguments.find("...") != std::string_view::npos;
    if (count < required || (count > names.size() && !open_ended))
        fail("too {} arguments; usage: dusknet {} {}", count < required ? "few" : "many", command.words,
             command.arguments);
}

[[noreturn]] void reject_unknown_command(std::span<const std::string> line) {
    std::vector<std::string> known;
    bool is_group = false;
    for (const Command& command : commands()) {
        known.emplace_back(command.words);
        is_group |= command.words.starts_with(line[0] + " ");
    }
    const std::string two_words = line.size() > 1 ? line[0] + " " + line[1] : line[0];
    std::string hint = suggestion(two_words, known);
    if (hint.empty()) hint = suggestion(line[0], known);
    fail("there is no command \"{}\"{}", is_group ? two_words : line[0], hint.empty() ? "; -help lists them" : hint);
}

int run(const Command& command, Arguments& arguments) {
    use_shipped_files(command, arguments);
    // However the command ends, if it has named no device by then.
    const struct Reporter {
        ~Reporter() { report_shipped_files(); }
    } reporter;
    return command.run(arguments);
}

}  // namespace

// Scripts give every command the same few flags, so those that have no use for one take it all the same.
Registration::Registration(Command (*describe)()) {
    Command command = describe();
    const std::vector<Flag> idle{{"nogpu", "", "accepted; this command always runs on the CPU"},
                                 {"seed", "N", "accepted; this command makes no random choice"}};
    for (const Flag& flag : thread_flags() + idle)
        if (find_flag(command, flag.name) == nullptr) command.flags.push_back(flag);
    commands().insert(std::ranges::upper_bound(commands(), command.words, {}, &Command::words), command);
}

const std::vector<Command>& all_commands() { return commands(); }

std::vector<Flag> operator+(std::vector<Flag> flags, const std::vector<Flag>& more) {
    flags.insert(flags.end(), more.begin(), more.end());
    return flags;
}

void refuse_to_overwrite(const Path& output, std::span<const std::string> inputs) {
    std::error_code absent;
    for (const std::string& input : inputs)
        if (std::filesystem::equivalent(output, input, absent))
            fail("{}: is one of the command's inputs, and would be lost; give OUT another name", output.string());
}

int dispatch(std::span<const std::string> line) {
    const auto has = [&](std::string_view flag) { return std::ranges::count(line, flag, flag_name) > 0; };
    if (has("version")) {
        fmt::print("dusknet {}\n", DUSKNET_VERSION);
        return 0;
    }
    const bool wants_help = has("help") || has("h");
    for (const Command& command : all_commands()) {
        auto [arguments, problem] = parse(command, line);
        const auto words = split(command.words, " ");
        auto& positional = arguments.positional;
        if (positional.size() < words.size() || !std::equal(words.begin(), words.end(), positional.begin())) continue;
        if (wants_help) {
            print_help(command);
            return 0;
        }
        if (!problem.empty()) fail("{} {}", command.words, problem);
        positional.erase(positional.begin(), positional.begin() + std::ssize(words));
        check_argument_count(command, positional.size());
        apply_thread_flags(arguments.flags);
        return run(command, arguments);
    }
    if (!line.empty() && !wants_help && line[0] != "help") reject_unknown_command(line);
    print_commands(line.empty() ? stderr : stdout);
    return line.empty() ? 1 : 0;
}

}  // namespace dusknet::cli
