#include "io/calibration_fields.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "core/error.h"
#include "core/text.h"

namespace dusknet {
namespace {

// No calibration comes near these. They stop a wrong file, or a YAML alias that contains itself, at once.
constexpr int deepest_nesting = 6;
constexpr size_t largest_file = size_t{16} << 20, most_fields = 10'000;
constexpr double largest_number = 1e9;  // so that products stay within a float

std::string nested(const std::string& parent, const std::string& key) {
    return parent.empty() ? key : parent + "." + key;
}

// At a comma outside any brackets, yaml-cpp 0.7 starts empty documents without end, all at the same place.
class StallDetector final : public YAML::EventHandler {
public:
    using Mark = const YAML::Mark&;
    using Text = const std::string&;

    void OnDocumentStart(Mark mark) override {
        if (std::exchange(last_start_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "a stray comma");
    }
    void OnDocumentEnd() override {}
    void OnNull(Mark, YAML::anchor_t) override {}
    void OnAlias(Mark, YAML::anchor_t) override {}
    void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
    void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
    void OnSequenceEnd() override {}
    void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
    void OnMapEnd() override {}

private:
    int last_start_ = -1;
};

// OpenCV starts a new document each time that it appends, and so does `rostopic echo`.
std::vector<YAML::Node> yaml_documents(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    StallDetector detector;
    while (parser.HandleNextDocument(detector)) continue;
    return YAML::LoadAll(text);
}

// Gathers the leaves of a YAML or JSON tree. A map with `data` is one matrix, and so is a list of lists.
class Gatherer {
public:
    Gatherer(CalibrationFields& file, size_t file_bytes) : file_(file), allowance_(8 * file_bytes + (1 << 16)) {}

    void add(const YAML::Node& node, const std::string& name, int line, int depth = 0) {
        spend(name.size() + node.size());
        if (depth > deepest_nesting) return;
        if (node.IsMap() && (name.empty() || !(node["data"] || node["rows"]))) {
            for (const auto& entry : node)
                add(entry.second, nested(name, entry.first.Scalar()), entry.first.Mark().line + 1, depth + 1);
            return;
        }
        CalibrationField field{name, fmt::format("{}:{}", file_.origin, line)};
        const auto side = [&](const char* key) { return node[key] ? node[key].Scalar() : ""; };
        if (node.IsMap()) set_shape(field, side("rows"), side("cols"));
        if (!node.IsMap() || node["data"]) add_words(field, node.IsMap() ? node["data"] : node, 0);
        file_.fields.push_back(std::move(field));
    }

    void add(const nlohmann::json& node, const std::string& name, int depth = 0) {
        spend(name.size());
        if (depth > deepest_nesting) return;
        if (node.is_object() && (name.empty() || !node.contains("data"))) {
            for (const auto& [key, value] : node.items()) add(value, nested(name, key), depth + 1);
            return;
        }
        CalibrationField field{name, file_.origin};
        const auto side = [&](const char* key) { return node.contains(key) ? word_of(node[key]) : ""; };
        if (node.is_object()) set_shape(field, side("rows"), side("cols"));
        add_words(field, node.is_object() ? node["data"] : node, 0);
        file_.fields.push_back(std::move(field));
    }

private:
    // A YAML alias repeats a whole tree, and a long key starts every name below it.
    void spend(size_t bytes) {
        if (bytes >= allowance_)
            fail("{}: grows past eight times its size when its aliases and nested keys are written out", file_.origin);
        allowance_ -= bytes + 1;
    }

    static void set_shape(CalibrationField& field, std::string_view rows_text, std::string_view columns_text) {
        const auto rows = parse_integer(rows_text), columns = parse_integer(columns_text);
        if (rows && columns) field.stated_count = std::clamp(*rows, 0, 10000) * std::clamp(*columns, 0, 10000);
        field.has_rows = true;
    }

    static std::string word_of(const nlohmann::json& node) {
        return node.is_string() ? node.get<std::string>() : node.is_primitive() ? node.dump() : node.type_name();
    }

    void add_words(CalibrationField& field, const YAML::Node& node, int depth) {
        spend(node.IsScalar() ? node.Scalar().size() : 0);
        if (!node.IsSequence() || depth == 2) return field.words.push_back(node.IsScalar() ? node.Scalar() : "");
        field.has_rows |= depth > 0;
        for (const auto& element : node) add_words(field, element, depth + 1);
    }

    static void add_words(CalibrationField& field, const nlohmann::json& node, int depth) {
        if (!node.is_array() || depth == 2) return field.words.push_back(node.is_null() ? "" : word_of(node));
        field.has_rows |= depth > 0;
        for (const auto& element : node) add_words(field, element, depth + 1);
    }

    CalibrationFields& file_;
    size_t allowance_;  // bytes
};

// "P2: 721.5 0 609.6 ...", with or without the colon.
CalibrationField kitti_field(const Line& line, const std::string& origin) {
    const size_t end = std::min(line.text.find_first_of(": \t"), line.text.size());
    CalibrationField field{line.text.substr(0, end), fmt::format("{}:{}", origin, line.number)};
    for (const auto word : split(std::string_view(line.text).substr(end), ": \t")) field.words.emplace_back(word);
    return field;
}

bool is_kitti_projection(const Line& line) {
    const CalibrationField field = kitti_field(line, "");
    const std::string& key = field.key;
    const bool is_projection = key == "p0" || key == "p2" || key == "prect00" || key == "prect02";
    return is_projection && field.words.size() > 1 && line.text.find_first_of("[{!#") == std::string::npos;
}

}  // namespace

void CalibrationField::reject(std::string_view problem) const { fail("{}: {} {}", place, name, problem); }

std::vector<float> CalibrationField::numbers() const {
    if (stated_count && *stated_count != std::ssize(words))
        reject(fmt::format("has {} numbers, but its rows and cols call for {}; is the file cut short?", words.size(),
                           *stated_count));
    std::vector<float> values;
    for (const std::string& word : words) {
        const auto value = parse_number(trim(word));
        if (!value || std::abs(*value) > largest_number)
            reject(fmt::format("has \"{}\" where a number like 525.5 should be", word));
        values.push_back(static_cast<float>(*value));
    }
    return values;
}

std::vector<float> CalibrationField::numbers(size_t count) const {
    std::vector<float> values = numbers();
    if (values.size() != count)
        reject(fmt::format("has {} numbers and needs {}{}", values.size(), count,
                           values.size() < count ? "; is the file cut short?" : ""));
    return values;
}

std::string calibration_key(std::string_view name) {
    std::string key = lower_case(name);
    std::erase_if(key, [](unsigned char letter) { return std::isalnum(letter) == 0; });
    return key;
}

const CalibrationField* CalibrationFields::find(std::string_view key) const {
    const CalibrationField* found = nullptr;
    for (const CalibrationField& field : fields) {
        if (field.key != key) continue;
        if (found != nullptr && found->words != field.words)
            field.reject(fmt::format("differs from {} at {}; keep one of them", found->name, found->place));
        found = &field;
    }
    return found;
}

const CalibrationField& CalibrationFields::require(std::string_view name) const {
    const CalibrationField* field = find(calibration_key(name));
    if (field == nullptr) fail("{}: has no {}; is the file cut short?", origin, name);
    return *field;
}

CalibrationFields read_calibration_fields(const Path& path) {
    CalibrationFields file{path.string()};
    if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > largest_file)
        fail("{}: is over {} MiB, so it is not a calibration", file.origin, largest_file >> 20);
    std::string text = read_file(path);
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');  // yaml-cpp knows no lone CR
    const std::vector<Line> lines = split_lines(text, file.origin);
    if (lines.empty()) fail("{}: is empty", file.origin);
    if (lines[0].text.starts_with('<'))
        fail("{}: is XML; OpenCV writes YAML instead if the name ends in .yml", file.origin);
    Gatherer gatherer(file, text.size());
    try {
        if (lower_case(path.extension().string()) == ".json" || lines[0].text.starts_with('{')) {
            gatherer.add(nlohmann::json::parse(text, nullptr, true, /*ignore_comments=*/true), "");
        } else if (std::ranges::any_of(lines, is_kitti_projection)) {
            for (const Line& line : lines)
                if (!line.text.starts_with('#')) file.fields.push_back(kitti_field(line, file.origin));
        } else {
            for (const YAML::Node& document : yaml_documents(text)) gatherer.add(document, "", 1);
        }
    } catch (const YAML::Exception& error) {
        fail("{}:{}: is not valid YAML ({}); is it cut short, or spaced with tabs or non-breaking spaces?", file.origin,
             error.mark.line + 1, error.msg);
    } catch (const nlohmann::json::exception& error) {
        const std::string_view reason = error.what();
        fail("{}: is not valid JSON, or is cut short:{}", file.origin, reason.substr(reason.find(']') + 1));
    }
    if (file.fields.size() > most_fields)
        fail("{}: has over {} keys, so it is not a calibration", file.origin, most_fields);
    return file;
}

}  // namespace dusknet
