#include "cli/shipped_arguments.h"

#include <algorithm>
#include <cstdio>

#include "core/shipped.h"
#include "core/text.h"

namespace dusknet::cli {
namespace {

std::string unreported;

void look_up(std::string& typed) {
    if (std::error_code absent; symlink_status(Path(typed), absent).type() != std::filesystem::file_type::not_found)
        return;
    const auto path = shipped_file(typed);
    if (!path) return;
    unreported += (unreported.empty() ? "" : ", ") + typed;
    typed = path->string();
}

}  // namespace

void use_shipped_files(const Command& command, Arguments& arguments) {
    constexpr std::string_view readable[] = {"DATA", "CFG", "WEIGHTS", "IN"};
    const auto roles = split(command.arguments, " []");
    for (size_t i = 0; i < std::min(roles.size(), arguments.positional.size()); ++i)
        if (std::ranges::count(readable, roles[i]) > 0) look_up(arguments.positional[i]);
    for (auto& [flag, values] : arguments.lists)
        if (flag == "from") std::ranges::for_each(values, look_up);
    if (auto names = arguments.flags.text("names")) {
        look_up(*names);
        arguments.flags.replace({"names", *names, "-names"});
    }
}

void report_shipped_files() {
    if (unreported.empty()) return;
    std::fprintf(stderr, "Not in this folder, so taken from %s: %s\n", shipped_home().c_str(), unreported.c_str());
    unreported.clear();
}

}  // namespace dusknet::cli
