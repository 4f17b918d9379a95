#include "video/recorder.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "io/image_file.h"
#include "io/json_text.h"

namespace dusknet::video {
namespace {

namespace fs = std::filesystem;

Path folder_of(const Path& file) { return fs::absolute(file).parent_path(); }

void check_writable(const Path& file) {
    if (fs::is_directory(file)) fail("{}: is a folder; name a file", file.string());
    if (::access((fs::exists(file) ? file : folder_of(file)).c_str(), W_OK) != 0)
        fail("{}: cannot write it: {}", file.string(), std::strerror(errno));
}

void protect(const Path& output, std::span<const Path> inputs) {
    std::error_code absent;
    if (!fs::is_regular_file(output, absent)) return;
    if (std::ranges::any_of(inputs, [&](const Path& input) { return fs::equivalent(output, input, absent); }))
        fail("{}: is one of the command's inputs, and would be lost; name another file", output.string());
}

std::string picture_name(const std::string& prefix, int64_t number) {
    return fmt::format("{}_{:08}.jpg", prefix, number);
}

// An input is in danger if it has the name that the prefix gives to some frame.
void protect_from_pictures(const std::string& prefix, std::span<const Path> inputs) {
    for (const Path& input : inputs) {
        std::error_code absent;
        const std::string stem = fs::weakly_canonical(input, absent).stem().string();
        if (const auto number = parse_integer(stem.substr(stem.rfind('_') + 1)))
            protect(picture_name(prefix, *number), {&input, 1});
    }
}

std::string json_line(const Sighting& sighting) {
    const auto& [shot, frame, objects] = sighting;
    std::string text = fmt::format(R"({{"frame_id":{}, )", shot.number);
    if (shot.time_is_known) text += fmt::format(R"("time":{:.4f}, )", shot.time);
    if (!shot.filename.empty()) text += fmt::format(R"("filename":{}, )", json_string(shot.filename));
    text += fmt::format(R"("width":{}, "height":{}, "objects":[)", frame.size().width, frame.size().height);
    for (const Object& object : objects) text += (&object == objects.data() ? "" : ", ") + json_object(object);
    return text + "]}\n";
}

std::string darknet_lines(const Sighting& sighting, double rate, double average_rate) {
    std::string text = "Objects:\n\n";
    for (const Object& object : sighting.objects) text += printed_line(object, sighting.frame.size(), true) + "\n";
    return text + fmt::format("\nFPS:{:.1f} \t AVG_FPS:{:.1f}\n", rate, average_rate);
}

double rate_of(int64_t frames, Clock::time_point start, Clock::time_point end) {
    return end > start ? static_cast<double>(frames) / seconds_between(start, end) : 0;
}

}  // namespace

void Outputs::check(std::span<const Path> inputs) const {
    if (video && !VideoFile::suits(*video))
        fail("{}: a video's name must end in .mp4, .mov, .mkv, .avi or .webm", video->string());
    if (json && VideoFile::suits(*json))
        fail("{}: -out is for the JSON lines, and -out_filename for the video", json->string());
    if (json && has_image_extension(*json))
        fail("{}: -out is for the JSON lines, and -prefix for pictures", json->string());
    for (const auto& file : {json, video}) {
        if (!file || *file == "-") continue;
        check_writable(*file);
        protect(*file, inputs);
    }
    if (!prefix) return;
    protect_from_pictures(*prefix, inputs);
    prepare_folder(folder_of(picture_name(*prefix, 1)));
}

void Recorder::receive(Sighting& sighting) {
    last_number_ = sighting.shot.number;
    if (!sighting.shot.problem.empty()) return skip(sighting.shot);
    skipped_in_a_row_ = 0;
    const auto now = Clock::now();
    if (frames_ == 0) {
        size_ = sighting.frame.size();
        first_done_ = last_done_ = now;
        if (outputs_.json) json_.emplace(*outputs_.json);
        if (outputs_.prints_lines) lines_.emplace("-");
    }
    check_size(sighting);
    track(sighting);
    if (json_) json_->write(json_line(sighting));
    if (lines_) lines_->write(darknet_lines(sighting, rate_of(1, last_done_, now), rate_of(frames_, first_done_, now)));
    if (outputs_.video || outputs_.prefix) draw(sighting);
    last_done_ = now;
    ++frames_;
}

// One bad frame, as when a hand covers the lens, must not end a day's run. Wrong settings spoil them all.
void Recorder::skip(const Shot& shot) {
    constexpr int64_t most_at_the_start = 10;
    ++skipped_;
    if (skipped_in_a_row_++ == 0 || (!shot.filename.empty() && shot.problem != last_problem_))
        fmt::print(stderr, "error: frame {}: {}\n", shot.number, shot.problem);
    last_problem_ = shot.problem;
    if (frames_ == 0 && skipped_ == most_at_the_start) fail("none of the first {} frames could be used", skipped_);
}

void Recorder::check_size(const Sighting& sighting) {
    const auto [width, height] = sighting.frame.size();
    if ((width == size_.width && height == size_.height) || std::exchange(told_of_size_, true)) return;
    fmt::print(stderr, "warning: {}: the size changes from {}x{} to {}x{} at frame {}{}\n",
               sighting.shot.files.first.string(), size_.width, size_.height, width, height, sighting.shot.number,
               outputs_.video ? "; the video keeps the first" : "");
}

void Recorder::track(Sighting& sighting) {
    auto& [shot, frame, objects] = sighting;
    tracker_.follow(objects, shot.time, frame.size());
    if (!shot.time_is_known)
        for (Object& object : objects) object.velocity.reset();
    if (frame.depth.empty() || (shot.time_is_known && frame.rig.camera) || std::exchange(told_of_speed_, true)) return;
    fmt::print(stderr, "warning: no speeds: {}\n",
               frame.rig.camera ? "the frames have no times; give their rate with -fps"
                                : "they need the camera's camera= or calibration=");
}

void Recorder::draw(Sighting& sighting) {
    auto& [shot, frame, objects] = sighting;
    if (!outputs_.draws_boxes) objects.clear();
    const ColourImage picture = draw_objects(frame, objects, outputs_.shows_second);
    if (outputs_.prefix) write_image(picture_name(*outputs_.prefix, shot.number), picture);
    if (!outputs_.video) return;
    if (!video_) {
        video_.emplace(*outputs_.video, VideoFile::Shape{picture.width, picture.height, shot.pixel_aspect, shot.rate});
        video_start_ = shot.time;
    }
    video_->write(picture, shot.time - video_start_);
}

void Recorder::finish() {
    if (video_) video_->finish();
}

std::string Recorder::summary() const {
    std::string text = fmt::format("{} frame{}", frames_, frames_ == 1 ? "" : "s");
    if (frames_ > 1) text += fmt::format(", {:.1f} a second", rate_of(frames_ - 1, first_done_, last_done_));
    if (const int64_t dropped = last_number_ - frames_ - skipped_; dropped > 0)
        text += fmt::format("; {} dropped to keep up", dropped);
    if (skipped_ > 0) text += fmt::format("; {} could not be used", skipped_);
    return text;
}

}  // namespace dusknet::video
