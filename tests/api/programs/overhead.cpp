// Linked into a copy of the library for tests/bench/library.py. The linker routes the interface's two calls into the
// engine through the clocks here; it knows them by their mangled names.
#include <chrono>
#include <utility>

#include "detect/detector.h"
#include "detect/report.h"
// Last, since its names would make the engine's ambiguous.
#include "api/dusknet.hpp"

namespace {

template <class Work>
auto timed(double& microseconds, Work work) {
    const auto start = std::chrono::steady_clock::now();
    auto result = work();
    microseconds += std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
    return result;
}

double in_engine = 0;

}  // namespace

// Each declares the real function, and the one that stands in front of it.
#define WRAP(Function, name, symbol)            \
    Function real_##name asm("__real_" symbol); \
    Function timed_##name asm("__wrap_" symbol)

using dusknet::Detection, dusknet::DetectSettings, dusknet::FrameView, std::span, std::vector;
using Detect = vector<vector<Detection>>(void*, span<const FrameView>, const DetectSettings&);
using Describe = decltype(dusknet::describe_objects);
WRAP(Detect, detect,
     "_ZN7dusknet8Detector6detectESt4spanIKNS_9FrameViewELm18446744073709551615EERKNS_14DetectSettingsE");
// clang-format off
WRAP(Describe, describe, "_ZN7dusknet16describe_objectsESt4spanIKNS_9DetectionELm18446744073709551615EERKNS_9FrameViewES0_IKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEELm18446744073709551615EE");
// clang-format on

vector<vector<Detection>> timed_detect(void* detector, span<const FrameView> frames, const DetectSettings& settings) {
    return timed(in_engine, [&] { return real_detect(detector, frames, settings); });
}

std::invoke_result_t<Describe, span<Detection>, FrameView, span<std::string>> timed_describe(
    span<const Detection> detections, const FrameView& frame, span<const std::string> names) {
    return timed(in_engine, [&] { return real_describe(detections, frame, names); });
}

// Since it was last asked.
extern "C" double dusknet_engine_microseconds() { return std::exchange(in_engine, 0); }

extern "C" void dusknet_time_calls(const dusknet_frame* frame, const char* const* settings, int through_cpp,
                                   double* overheads, int runs) {
    dusknet::Settings listed;
    for (const char* const* setting = settings; *setting != nullptr; ++setting) listed.emplace_back(*setting);
    dusknet::v1::Detector cpp(listed);
    dusknet_detector* c = nullptr;
    dusknet_open(nullptr, nullptr, settings, &c);
    const auto call = [&] {
        if (through_cpp != 0) return cpp.detect(*frame).size();
        dusknet_object* objects = nullptr;
        size_t count = 0;
        dusknet_detect(c, frame, 1, &objects, &count);
        dusknet_free(objects);
        return count;
    };
    for (double& overhead : span(overheads, runs)) {
        overhead = in_engine = 0;
        timed(overhead, call);
        overhead -= in_engine;
    }
    dusknet_close(c);
}
