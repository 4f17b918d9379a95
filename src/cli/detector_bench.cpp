#include <array>

#include "cli/detector_job.h"
#include "cli/timing.h"
#include "core/error.h"
#include "dataset/list.h"
#include "detect/position.h"

namespace dusknet::cli {
namespace {

int run(Arguments& arguments) {
    DetectorJob job(arguments, FrameReader::Distances::wanted);
    const DetectSettings settings = read_detect_settings(arguments.flags);
    const int runs = arguments.flags.integer("runs", {.fallback = 101, .min = 1, .max = 1 << 20});
    const std::vector<std::string_view> names(arguments.positional.begin() + 3, arguments.positional.end());
    const ListEntry entry = ListParser(job.reader.layout(), {Path()}).entry_for(names, "");
    if (!entry.problem.empty()) throw Error(entry.problem);
    const bool from_files = arguments.flags.flag("from_files");
    Frame frame = job.reader.read(entry.files);

    Detector detector = job.make_detector(1);
    std::vector<Detection> boxes;
    int64_t placed = 0;
    const auto locate = [&] {
        if (from_files) frame = job.reader.read(entry.files);
        boxes = detector.detect(std::array{&std::as_const(frame)}, settings)[0];
        placed = std::ranges::count_if(
            boxes, [&](const Detection& found) { return place_object(frame, found.box).has_value(); });
    };
    locate();
    const double median = median_of(runs, [&] { return wall_milliseconds(locate); });
    fmt::print("median of {} runs: {:.3f} ms from a {}x{} frame in {} to {} boxes, {} with a distance\n", runs, median,
               frame.size().width, frame.size().height, from_files ? "its files" : "host memory", boxes.size(), placed);
    return 0;
}

const Registration registration([] {
    return Command{"detector bench", "DATA CFG WEIGHTS IMAGE [SECOND]",
                   "Time one frame from host memory to its objects' positions.",
                   std::vector<Flag>{{"runs", "N", "how many times (101)"},
                                     {"from_files", "", "include decoding, registration and stereo matching"}} +
                       detector_flags(),
                   run};
});

}  // namespace
}  // namespace dusknet::cli
