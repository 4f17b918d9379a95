// The named numbers of a calibration file, whether it is YAML, JSON or KITTI's text.
#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.h"

namespace dusknet {

// Keys are matched by their letters and digits alone, so camera_matrix, cameraMatrix and camera.matrix are one.
std::string calibration_key(std::string_view name);

struct CalibrationField {
    std::string name;   // as the file spells it, with dots between nested keys
    std::string place;  // "file:line", or the file
    std::vector<std::string> words;
    std::optional<int> stated_count;  // an OpenCV or ROS matrix's rows times columns
    bool has_rows = false;            // and is not a flat list
    std::string key = calibration_key(name);

    [[noreturn]] void reject(std::string_view problem) const;
    std::vector<float> numbers() const;
    std::vector<float> numbers(size_t count) const;
};

struct CalibrationFields {
    std::string origin;
    std::vector<CalibrationField> fields;

    // A key given twice with different values is an error.
    const CalibrationField* find(std::string_view key) const;
    const CalibrationField& require(std::string_view name) const;
};

CalibrationFields read_calibration_fields(const Path& path);

}  // namespace dusknet
