// What becomes of each frame's objects: ids, a JSON line, Darknet's printed lines, a video frame and a picture.
#pragma once
#include "video/line_file.h"
#include "video/pipeline.h"
#include "video/tracker.h"
#include "video/video_file.h"

namespace dusknet::video {

struct Outputs {
    std::optional<Path> json;  // "-" is standard output
    std::optional<Path> video;
    std::optional<std::string> prefix;  // of PREFIX_00000001.jpg and so on
    bool prints_lines = false, draws_boxes = true, shows_second = false;

    // Fails if an output cannot be written, or would replace an input.
    void check(std::span<const Path> inputs) const;
};

// Files are opened at the first frame, so a source that gives none leaves earlier results as they are.
class Recorder {
public:
    Recorder(Outputs outputs, Tracker tracker) : outputs_(std::move(outputs)), tracker_(std::move(tracker)) {}

    void receive(Sighting& sighting);
    void finish();

    int64_t frames() const { return frames_; }
    int64_t skipped() const { return skipped_; }
    std::string summary() const;

private:
    void skip(const Shot& shot);
    void check_size(const Sighting& sighting);
    void track(Sighting& sighting);
    void draw(Sighting& sighting);

    Outputs outputs_;
    Tracker tracker_;
    std::optional<LineFile> json_, lines_;
    std::optional<VideoFile> video_;
    Frame::Size size_{};
    int64_t frames_ = 0, skipped_ = 0, skipped_in_a_row_ = 0, last_number_ = 0;
    std::string last_problem_;
    bool told_of_size_ = false, told_of_speed_ = false;
    double video_start_ = 0;
    Clock::time_point first_done_, last_done_;
};

}  // namespace dusknet::video
