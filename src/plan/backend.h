// What a device offers. A back end sees bound steps, never a cfg or a graph.
#pragma once
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "plan/encoder.h"
#include "plan/fusion.h"
#include "plan/steps.h"
#include "plan/stereo_matcher.h"

namespace dusknet {

class Group;
class Renderer;

struct Traits {
    std::string name;  // for the user: "CPU (AVX2, 8 threads)", "GPU 0 (NVIDIA H100)"
    Type inference_type = Type::f32, training_type = Type::f32;
    int channel_alignment = 1;
    int lanes = 1;
    int preferred_batch = 1;  // for working through a list of images
    Fusions fusions;
    bool on_host = false;  // so its work competes with ours for cores
};

// The roofline that `bench -layers` sets each step against.
struct Ceilings {
    double flop_per_second = 0, bytes_per_second = 0;
};

struct StepRange {
    int first = 0, end = 0;
    auto operator<=>(const StepRange&) const = default;
};

// Steps made ready to run: kernels chosen, workspaces and packed weights allocated.
class Program {
public:
    virtual ~Program() = default;

    // Packs and folds the parameters. Call it before the first run and after anything but Update has changed them.
    virtual void pack_parameters() = 0;
    // Allocates nothing, and may return before the work is done. Steps before the range count as finished.
    virtual void run(StepRange range) = 0;
    // The kernel and tile chosen for a step, for people to read. May be empty.
    virtual std::string describe(int step) const = 0;
    // Whether a weight or a result has left fp16's range since the parameters were packed. Waits for the device.
    virtual bool overflowed() = 0;
};

struct HeadOutput {
    DetectionHead head;
    View logits;
};

// Decodes and suppresses, on the device that holds the logits.
class BoxFinder {
public:
    virtual ~BoxFinder() = default;

    // One list for each mapping, that is for the batch's first images: every box that scores above the threshold and
    // that no better one of its class suppresses, by class and then by falling score. Ties keep the order of heads,
    // rows, columns and slots.
    virtual std::vector<std::vector<Detection>> find(std::span<const BoxMapping> mappings, float threshold,
                                                     Suppression suppression) = 0;
};

// Adds up device memory over a group of ranks, which all make the same calls.
class GradientSum {
public:
    virtual ~GradientSum() = default;

    // Follows the work asked of the back end so far, and may run beside what is asked next.
    virtual void start(float* values, size_t count) = 0;
    // Work asked from now on sees all the totals.
    virtual void finish() = 0;
};

// Device memory, aligned to 256 bytes.
using Memory = std::shared_ptr<std::byte>;

// Everything asked of one back end happens in the order asked. It must outlive what it makes.
class Backend {
public:
    virtual ~Backend() = default;

    virtual const Traits& traits() const = 0;
    virtual Ceilings ceilings(Type type) = 0;

    virtual Memory allocate(size_t bytes) = 0;
    virtual size_t peak_bytes() const = 0;  // the most ever held, programs' own memory included
    virtual void clear(void* device, size_t bytes) = 0;
    virtual void upload(void* device, const void* host, size_t bytes) = 0;    // `host` is free again on return
    virtual void download(void* host, const void* device, size_t bytes) = 0;  // waits for the device

    virtual std::unique_ptr<Program> compile(std::vector<Step> steps) = 0;
    virtual std::unique_ptr<Encoder> make_encoder(std::vector<NetworkInput> inputs) = 0;
    virtual std::unique_ptr<BoxFinder> make_box_finder(std::vector<HeadOutput> heads) = 0;
    virtual std::unique_ptr<GradientSum> make_gradient_sum(Group& group) = 0;
    virtual std::unique_ptr<StereoMatcher> make_stereo_matcher() = 0;
    virtual std::unique_ptr<Renderer> make_renderer() = 0;

    // The device time of the work that the function starts.
    virtual double milliseconds(const std::function<void()>& work) = 0;
};

}  // namespace dusknet
