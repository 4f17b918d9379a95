#include "dataset/data_file.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/error.h"
#include "core/notice.h"
#include "core/text.h"
#include "core/unicode.h"
#include "io/lettering.h"
#include "plan/stereo_matcher.h"

namespace dusknet {
namespace {

std::optional<float> positive_number(Section& keys, std::string_view key) {
    if (!keys.has(key)) return {};
    const float value = keys.number(key, {});
    if (value <= 0) keys.reject(key, fmt::format("{} must be above 0", key));
    return value;
}

// Numbers between commas or blanks, with or without the brackets of a list pasted from Python.
std::vector<float> tuple(Section& keys, std::string_view key, std::string_view form) {
    const std::string text = keys.required_text(key);
    const auto words = split(text, ", \t[]()");
    std::vector<float> values;
    for (const std::string_view word : words)
        if (const auto value = parse_number(word)) values.push_back(static_cast<float>(*value));
    if (values.size() != words.size() || values.size() != split(form, ",").size())
        keys.reject(key, fmt::format("{} needs the numbers {}, not \"{}\"", key, form, text));
    return values;
}

Rig read_rig(Section& keys) {
    Rig rig;
    if (keys.has("camera")) {
        const auto values = tuple(keys, "camera", "fx,fy,cx,cy");
        if (values[0] <= 0 || values[1] <= 0) keys.reject("camera", "camera's focal lengths must be above 0");
        rig.camera = Camera{values[0], values[1], values[2], values[3]};
    }
    if (keys.has("gravity")) {
        const auto values = tuple(keys, "gravity", "x,y,z");
        const float length = std::hypot(values[0], values[1], values[2]);
        if (!std::isnormal(length)) keys.reject("gravity", "gravity needs a direction; a level camera's is 0,1,0");
        rig.gravity = Vector3{values[0] / length, values[1] / length, values[2] / length};
    }
    rig.camera_height = positive_number(keys, "camera_height");
    if (rig.camera_height > 100)
        keys.reject("camera_height",
                    fmt::format("camera_height is in metres, so {:g} is too high", *rig.camera_height));
    return rig;
}

Path respelt(std::string typed) {
    std::ranges::replace(typed, '\\', '/');  // written on Windows
    if (const char* home = std::getenv("HOME"); home != nullptr && typed.starts_with("~/")) typed.replace(0, 1, home);
    return typed;
}

std::vector<Path> calibration_files(Section& keys, const Path& folder) {
    const auto typed = keys.text("calibration");
    if (!typed) return {};
    std::error_code absent;
    if (Path whole = locate(*typed, folder); std::filesystem::exists(whole, absent)) return {whole};
    std::vector<Path> files;
    for (const std::string_view name : split(*typed, ",")) files.push_back(locate(name, folder));
    if (files.empty() || files.size() > 2) keys.reject("calibration", "calibration needs a file, or two and a comma");
    return files;
}

}  // namespace

std::string_view name_of(Second second) {
    constexpr std::string_view names[] = {"depth", "disparity", "right", "image"};
    return names[static_cast<int>(second)];
}

Path locate(const Path& typed, const Path& folder) {
    std::error_code absent;
    if (std::filesystem::exists(typed, absent)) return typed;
    const Path spelling = respelt(typed.string());
    for (const Path& path : {folder / typed, spelling, folder / spelling})
        if (std::filesystem::exists(path, absent)) return path;
    // Files and lists that came from macOS, which finds a name in either form.
    for (const Path other : {composed(spelling.string()), decomposed(spelling.string())})
        for (const Path& path : {other, folder / other})
            if (other != spelling && std::filesystem::exists(path, absent)) return path;
    return typed;
}

bool warn_if_ambiguous(const Path& typed, const Path& folder) {
    std::error_code absent;
    const Path other = folder / typed;
    if (!std::filesystem::exists(typed, absent) || !std::filesystem::exists(other, absent) ||
        std::filesystem::equivalent(typed, other, absent))
        return false;
    warn("{} is taken from the working directory, as in Darknet; run from elsewhere to use {}", typed.string(),
         other.string());
    return true;
}

FrameSettings read_frame_settings(Section& keys) {
    FrameSettings settings;
    if (keys.has("second")) {
        settings.second = keys.choice("second", Second::depth,
                                      {{"depth", Second::depth},
                                       {"disparity", Second::disparity},
                                       {"right", Second::right},
                                       {"image", Second::image}});
    }
    settings.depth_units.scale = positive_number(keys, "depth_scale");
    settings.depth_units.format = keys.choice("depth_format", DepthFormat::plain,
                                              {{"plain", DepthFormat::plain}, {"sunrgbd", DepthFormat::sunrgbd}});
    settings.rig = read_rig(keys);
    settings.baseline = positive_number(keys, "baseline");
    if (settings.baseline > FrameSettings::longest_baseline)
        keys.reject("baseline", fmt::format("baseline is in metres, so {:g} is too long", *settings.baseline));
    if (keys.has("disparities"))
        settings.disparities = keys.integer("disparities", {.min = 8, .max = StereoMatcher::most_disparities});
    settings.calibration = calibration_files(keys, {});
    return settings;
}

DataFile read_data_file(const Path& path, Section flags) {
    Section keys = path.empty() ? Section("", "the command line") : read_keys(path);
    for (const char* key : {"classes", "names", "train", "valid", "difficult", "backup", "missing_labels", "second",
                            "depth_scale", "depth_format", "camera", "gravity", "camera_height", "baseline",
                            "calibration", "disparities", "results", "eval", "other_classes"}) {
        if (const auto value = flags.text(key)) keys.replace({key, *value, fmt::format("-{}", key)});
    }
    const auto named_file = [&](std::string_view key) -> std::optional<Path> {
        const auto typed = keys.text(key);
        if (!typed) return {};
        const Path folder = flags.has(key) ? Path() : path.parent_path();
        warn_if_ambiguous(*typed, folder);
        Path found = locate(*typed, folder);
        if (std::error_code absent; !decode_utf8(*typed) && !std::filesystem::exists(found, absent))
            keys.reject(key, fmt::format("{}= names no file, and is not UTF-8; save the file in that encoding", key));
        return found;
    };

    DataFile data{
        .path = path,
        .names = named_file("names"),
        .train = named_file("train"),
        .valid = named_file("valid"),
        .difficult = named_file("difficult"),
        .labels = named_file("labels"),
        .top = keys.integer("top", {.fallback = 1, .min = 1}),
        .backup = respelt(keys.text("backup").value_or("backup")),
        .missing_labels_are_negatives = keys.choice("missing_labels", false, {{"error", false}, {"negative", true}}),
        .ignores_other_classes = keys.choice("other_classes", false, {{"error", false}, {"ignore", true}}),
        .frames = read_frame_settings(keys),
        .results = respelt(keys.text("results").value_or("results")),
        .eval = keys.text("eval")};
    if (keys.has("classes")) data.classes = keys.integer("classes", {.min = 1, .max = 1 << 20});
    data.frames.calibration = calibration_files(keys, flags.has("calibration") ? Path() : path.parent_path());
    // A flag that describes the camera replaces the file's description, whichever form that has.
    if (flags.has("camera") && !flags.has("calibration")) data.frames.calibration.clear();
    if (flags.has("calibration") && !flags.has("camera")) data.frames.rig.camera.reset();
    if (flags.has("calibration") && !flags.has("baseline")) data.frames.baseline.reset();
    // Darknet's keys for its other commands.
    keys.ignore({"map", "test", "saveweights", "savelast", "leaves"});
    keys.reject_unread_keys();
    return data;
}

std::vector<std::string> read_class_names(const DataFile& data, std::optional<int> cfg_classes) {
    const int classes = cfg_classes.value_or(data.classes.value_or(1));
    std::vector<std::string> names;
    if (!data.names) {
        if (data.classes.value_or(classes) != classes)
            fail("{}: says classes={}, but the cfg has classes={}", data.path.string(), *data.classes, classes);
        for (int i = 0; i < classes; ++i) names.push_back(std::to_string(i));
        return names;
    }
    std::vector<Line> lines = read_lines(*data.names);
    if (std::ssize(lines) != classes) std::erase_if(lines, [](const Line& line) { return line.text.starts_with('#'); });
    for (Line& line : lines) {
        if (!decode_utf8(line.text))
            fail("{}:{}: is not UTF-8; save the file in that encoding", data.names->string(), line.number);
        const size_t comment = std::min(line.text.find(" # "), line.text.find("\t#"));
        names.emplace_back(trim(std::string_view(line.text).substr(0, comment)));
    }
    if (names.empty()) fail("{}: is empty; give one name a line for each class", data.names->string());
    if (cfg_classes && std::ssize(names) != classes)
        fail("{}: has {} names, but the cfg has classes={}; give one name a line for each class", data.names->string(),
             names.size(), classes);
    return names;
}

}  // namespace dusknet
