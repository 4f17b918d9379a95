#include "dataset/open.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/notice.h"
#include "dataset/survey.h"
#include "dataset/synth.h"

namespace dusknet {

namespace {

const std::optional<Path>& given_list(const DataFile& data, Split split) {
    return split == Split::train ? data.train : split == Split::valid ? data.valid : data.difficult;
}

// With second=, the layout no longer tells what the network reads, and the encoder is left to refuse.
void require_rendered_streams(const DataFile& data, const SampleLayout& layout) {
    if (layout.second_is_stated || layout.second == Second::depth) return;
    fail("{}: {} renders colour and depth, but the cfg reads source={}{}", data.path.string(), rendered_list,
         name_of(layout.second),
         layout.second == Second::disparity
             ? "; write scenes with `dusknet synth DIR`, and use them with -baseline METRES"
             : "");
}

}  // namespace

const Path& list_of(const DataFile& data, Split split) {
    const auto& list = given_list(data, split);
    if (list == rendered_list)
        fail("{}: this command needs files, and {} has none; `dusknet synth DIR` writes some", data.path.string(),
             rendered_list);
    if (!list)
        fail("{}: needs {}=, a list of images or their folder", data.path.string(),
             split == Split::train ? "train" : "valid");
    return *list;
}

void reject_problems(std::string_view subject, std::span<const std::string> problems) {
    if (problems.empty()) return;
    if (problems.size() == 1) throw Error(problems[0]);
    // One wrong setting spoils every sample alike, and must not crowd out the other problems.
    const auto cure = [](std::string_view problem) {
        return problem.substr(problem.size() - std::min<size_t>(problem.size(), 60));
    };
    constexpr int most_alike = 10;
    std::map<std::string_view, int> alike;
    std::string text = fmt::format("{} has {} problems:", subject, problems.size());
    size_t listed = 0;
    for (const std::string& problem : problems) {
        if (listed == most_listed_problems || ++alike[cure(problem)] > most_alike) continue;
        text += "\n  " + problem;
        ++listed;
    }
    if (listed < problems.size())
        text += fmt::format("\n  and {} more, which `detector check` lists", problems.size() - listed);
    throw Error(text);
}

DataSet open_data_set(const DataFile& data, Split split, const FrameReader& reader, std::span<const std::string> names,
                      Check check, SampleCache* cache) {
    if (given_list(data, split) == rendered_list) {
        require_rendered_streams(data, reader.layout());
        return open_rendered_set(data.path, names);
    }
    const std::string list = list_of(data, split).string();
    return accept_survey(survey_list(data, split, reader, names, check, cache), list);
}

DataSet accept_survey(Survey survey, const std::string& list) {
    reject_problems(list, survey.problems);
    notice("{}: {}", list, survey.summary());
    survey.misaligned.resize(std::min<size_t>(survey.misaligned.size(), 5));
    print_warnings(survey.misaligned);
    return std::move(survey.set);
}

void print_warnings(std::span<const std::string> warnings) {
    for (const std::string& warning : warnings) warn("{}", warning);
}

}  // namespace dusknet
