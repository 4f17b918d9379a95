#include <unistd.h>

#include <csignal>
#include <deque>

#include "cli/darknet_flags.h"
#include "cli/detector_job.h"
#include "core/parallel.h"
#include "video/recorder.h"
#include "video/source.h"

namespace dusknet::cli {
namespace {

// Darknet's, which would change what the command does.
constexpr Flag refused_flags[] = {
    {"json_port", "N", "refused: there is no server; pipe the JSON lines to one"},
    {"mjpeg_port", "N", "refused: there is no server; use -out_filename or -prefix"},
    {"http_post_host", "HOST", "refused: nothing is sent anywhere; pipe the JSON lines to a program that posts them"},
    {"avgframes", "N", "refused: each frame is judged alone, and tracks join them"},
    {"s", "N", "refused: a file skips no frames, and -live skips those that it must"},
    {"benchmark", "", "refused: use `dusknet bench`"}};

video::SourceSettings read_source_settings(Arguments& arguments, const DetectorJob& job) {
    const SampleLayout& layout = job.reader.layout();
    Section& flags = arguments.flags;
    video::SourceSettings settings{.layout = layout,
                                   .pairs_by_time = flags.flag("pair_by_time"),
                                   .is_calibrated = job.data.frames.rig.camera || !job.data.frames.calibration.empty()};
    std::vector<std::string> words(arguments.positional.begin() + 3, arguments.positional.end());
    if (!words.empty() && flags.has("c")) flags.reject("c", "picks a camera, but a source is named too; keep one");
    if (words.empty() && flags.has("raw")) words.emplace_back("-");
    if (words.empty()) words.push_back(fmt::format("/dev/video{}", flags.integer("c", {.fallback = 0, .min = 0})));
    for (const std::string& word : words) settings.origins.emplace_back(word);

    if (const auto shape = flags.text("raw")) {
        const bool is_map = layout.need == SampleLayout::Need::second && words.size() == 1 && !flags.has("raw_second");
        settings.raw = video::parse_raw_shape(*shape, is_map ? "gray16le" : "rgb24", "-raw");
    }
    if (const auto shape = flags.text("raw_second")) {
        const bool is_like_first = layout.second == Second::right;
        const std::string_view first_format = settings.raw ? settings.raw->format.name : "rgb24";
        settings.raw_second = video::parse_raw_shape(*shape, is_like_first ? first_format : "gray16le", "-raw_second");
    }
    if (flags.has("fps")) settings.rate = flags.number("fps", {.min = 0.001F, .max = 10000});
    if (flags.flag("live") && flags.flag("all_frames"))
        flags.reject("live", "is the opposite of -all_frames; keep one");
    if (flags.flag("live") || flags.flag("all_frames")) settings.drops = flags.flag("live");
    settings.patience.seconds = flags.number("timeout", {.fallback = 10, .min = 0, .max = 1e6});
    return settings;
}

video::Outputs read_outputs(Section& flags) {
    video::Outputs outputs{.json = flags.text("out"),
                           .video = flags.text("out_filename"),
                           .prefix = flags.text("prefix"),
                           .prints_lines = flags.flag("ext_output"),
                           .draws_boxes = !flags.flag("dontdraw_bbox"),
                           .shows_second = flags.flag("show_depth")};
    if (outputs.prints_lines && outputs.json == "-")
        flags.reject("out", "-ext_output has standard output; name a file");
    if (!outputs.json && !outputs.prints_lines) outputs.json = "-";
    return outputs;
}

std::vector<Path> inputs_of(const Arguments& arguments, const DataFile& data, std::vector<Path> files) {
    files.insert(files.end(), arguments.positional.begin(), arguments.positional.begin() + 3);
    files.insert(files.end(), data.frames.calibration.begin(), data.frames.calibration.end());
    if (data.names) files.push_back(*data.names);
    return files;
}

// The CPU's threads wait for each other hundreds of times a frame, and all wait while ffmpeg has the core of one. Two
// detectors with half the threads each lose far less, and are worth their memory unless the network dwarfs decoding.
// A GPU's lanes share one detector. A live source has one lane, which answers soonest.
std::vector<video::Lane> make_lanes(DetectorJob& job, bool is_live, std::deque<Detector>& detectors) {
    constexpr size_t most_weights_to_copy = 20'000'000;
    const int threads = thread_count();
    if (!is_live && !job.backend->traits().on_host) {
        detectors.push_back(job.make_detector(SIZE_MAX));
        return {{&detectors[0], threads}, {&detectors[0], threads}};
    }
    std::vector<video::Lane> lanes;
    if (!is_live && threads > 1 && job.weights.size() <= most_weights_to_copy) {
        set_thread_count(threads / 2);
        lanes.push_back({&detectors.emplace_back(*job.backend, job.model, job.weights), threads / 2});
        set_thread_count(threads - threads / 2);
    }
    lanes.push_back({&detectors.emplace_back(job.make_detector(1)), thread_count()});
    return lanes;
}

int run(Arguments& arguments) {
    Section& flags = arguments.flags;
    for (const Flag& flag : refused_flags)
        if (flags.has(flag.name)) fail("Darknet's -{} is {}", flag.name, flag.help);
    DetectorJob job(arguments, FrameReader::Distances::wanted);
    const video::SourceSettings settings = read_source_settings(arguments, job);
    const video::Outputs outputs = read_outputs(flags);
    video::Recorder recorder(outputs, video::Tracker(flags.number("track_memory", {.fallback = 2, .min = 0})));
    const int time_limit = flags.integer("time_limit_sec", {.fallback = 0, .min = 0});
    std::deque<Detector> detectors;
    const video::Pipeline pipeline{job.reader, job.names, read_detect_settings(flags),
                                   make_lanes(job, settings.may_drop(), detectors),
                                   [&](video::Sighting& sighting) { recorder.receive(sighting); }};

    video::stop_on_signals();
    video::Source source = video::open_source(settings);
    outputs.check(inputs_of(arguments, job.data, std::move(source.files)));
    ::alarm(time_limit);
    try {
        pipeline.run(std::move(source.stream));
    } catch (const Error&) {
        if (recorder.frames() > 0) fmt::print(stderr, "{}\n", recorder.summary());
        throw;
    }
    recorder.finish();

    const int signal = video::stopping_signal();
    if (signal == 0 && recorder.frames() + recorder.skipped() == 0) fail("{}: has no frames", settings.origins[0].name);
    const char* ending = signal == 0 ? "" : signal == SIGALRM ? "the time limit came after " : "interrupted after ";
    fmt::print(stderr, "{}{}\n", ending, recorder.summary());
    if (signal != 0 && signal != SIGALRM) return 128 + signal;
    return recorder.skipped() > 0 ? 1 : 0;
}

std::vector<Flag> demo_flags() {
    const std::vector<Flag> own{
        {"out", "FILE", "where the JSON lines go (default: standard output)"},
        {"out_filename", "VIDEO", "save the annotated video, as .mp4, .mov, .mkv, .avi or .webm"},
        {"prefix", "NAME", "save each annotated frame as NAME_00000001.jpg and so on"},
        {"show_depth", "", "draw the boxes on the depth image too, beside the colour one"},
        {"dontdraw_bbox", "", "draw no boxes"},
        {"ext_output", "", "print Darknet's lines instead of JSON"},
        {"c", "N", "read /dev/videoN (default, without a source: 0)"},
        {"raw", "WxH[:FORMAT]", "the source is bare pixels: rgb24 (default), bgr24, gray, gray16le or grayf32le"},
        {"raw_second", "WxH[:FORMAT]", "so is SECOND (default: gray16le); without one, it follows each frame"},
        {"fps", "RATE", "the true frame rate, if the source has none or a wrong one; pairs then go by order"},
        {"pair_by_time", "", "pair videos whose rates differ, or streams that start together, by their own times"},
        {"live", "", "drop old frames as for a camera; a file plays at its own pace"},
        {"all_frames", "", "drop none, even from a camera or a stream"},
        {"timeout", "SECONDS", "give up on a silent pipe, camera or stream (default: 10; 0 is never)"},
        {"time_limit_sec", "N", "stop after N seconds"},
        {"track_memory", "SECONDS", "how long a hidden object keeps its id (default: 2)"}};
    return with_darknet_flags(own + detector_flags() +
                              std::vector<Flag>(std::begin(refused_flags), std::end(refused_flags)));
}

const Registration registration([] {
    return Command{"detector demo", "DATA CFG WEIGHTS [SOURCE [SECOND]]",
                   "Detect and track in a video, a camera, a stream, a folder of frames or raw frames from a pipe.",
                   demo_flags(), run};
});

}  // namespace
}  // namespace dusknet::cli
