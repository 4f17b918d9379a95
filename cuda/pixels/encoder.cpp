#include "cuda/pixels/encoder.h"

#include <map>

#include "cuda/pixels/courier.h"
#include "cuda/pixels/kernels.h"
#include "plan/pixels/piece.h"

namespace dusknet::cuda {
namespace {

using namespace pixels;

// What a batch sends to the GPU. An item that several inputs or pieces read goes once.
class Manifest {
public:
    void list(const void* host, size_t bytes) { items_[host].bytes = bytes; }

    template <class AnyFrame>
    void list_maps(const AnyFrame& frame, std::span<const NetworkInput> inputs) {
        for (const NetworkInput& input : inputs) {
            const Map map = map_of(frame, input.spec.source);
            list(map.data, bytes_of(map, input.spec.source));
        }
    }

    // Opens a parcel with all the items, and with room for the jobs and strokes that will point at them.
    void pack(Courier& courier, size_t jobs, size_t strokes) {
        size_t total = Courier::room_for(jobs * sizeof(DepthJob)) + Courier::room_for(strokes * sizeof(Stroke));
        for (const auto& [host, item] : items_) total += Courier::room_for(item.bytes);
        courier.open(total);
        for (auto& [host, item] : items_) item.delivered = courier.add(host, item.bytes);
    }

    template <class T>
    const T* delivered(const T* host) const {
        return host == nullptr ? nullptr : static_cast<const T*>(items_.at(host).delivered);
    }
    Map delivered(Map map) const { return {delivered(map.data), map.width, map.height, map.channels}; }

private:
    struct Item {
        size_t bytes = 0;
        const void* delivered = nullptr;
    };
    std::map<const void*, Item> items_;
};

class GpuEncoder final : public Encoder {
public:
    GpuEncoder(Device& device, std::vector<NetworkInput> inputs)
        : device_(device), inputs_(std::move(inputs)), courier_(device) {}

    std::vector<BoxMapping> encode(std::span<const Frame* const> frames, Fit fit) override {
        Manifest manifest;
        std::vector<DepthJob> jobs;
        for (const Frame* frame : frames) {
            require_sources(*frame, inputs_);
            manifest.list_maps(*frame, inputs_);
            if (reads(inputs_, Source::depth))
                jobs.emplace_back(*frame, reads(inputs_, Source::colour), reads_hha(inputs_));
        }
        manifest.pack(courier_, jobs.size(), frames.size() * inputs_.size());
        bind(jobs, manifest);

        std::vector<Stroke> strokes;
        std::vector<BoxMapping> mappings;
        for (int i = 0; i < std::ssize(frames); ++i) {
            const Placement placement = fit_frame(*frames[i], i, inputs_[0].view.shape, fit);
            mappings.push_back(box_mapping(placement));
            for (const NetworkInput& input : inputs_) {
                const bool is_depth = input.spec.source == Source::depth;
                Map map = manifest.delivered(map_of(*frames[i], input.spec.source));
                if (is_depth) map.data = jobs[i].fill.nearness.data;
                strokes.push_back(make_stroke(input, map, is_depth ? jobs[i].levelling.found : nullptr, placement));
            }
        }
        run(jobs, strokes);
        return mappings;
    }

    void compose(const std::vector<Piece>& pieces, std::span<const NetworkInput> inputs) override {
        Manifest manifest;
        for (const Piece& piece : pieces) {
            manifest.list_maps(*piece.frame, inputs);
            manifest.list(&piece.frame->level, sizeof(Level));
        }
        manifest.pack(courier_, 0, pieces.size() * inputs.size());

        std::vector<Stroke> strokes;
        for (const auto& [frame, placement, variation] : pieces)
            for (const NetworkInput& input : inputs)
                strokes.push_back(make_stroke(input, manifest.delivered(map_of(*frame, input.spec.source)),
                                              manifest.delivered(&frame->level), placement, variation));
        run({}, strokes);
    }

private:
    // Points the jobs at their delivered frames, and gives each a workspace and a place for its result.
    void bind(std::vector<DepthJob>& jobs, const Manifest& manifest) {
        const auto result_bytes = [](const DepthJob& job) {
            return Courier::room_for(job.fill.nearness.count() * sizeof(float));
        };
        size_t total = 0;
        for (const DepthJob& job : jobs) total += result_bytes(job) + job.workspace_bytes();
        if (total > workspace_bytes_) {
            workspace_ = device_.allocate(total);
            workspace_bytes_ = total;
        }
        std::byte* next = workspace_.get();
        for (DepthJob& job : jobs) {
            job.fill.metres.data = manifest.delivered(job.fill.metres.data);
            job.fill.guide.data = manifest.delivered(job.fill.guide.data);
            job.fill.nearness.data = reinterpret_cast<float*>(next);
            job.bind(next + result_bytes(job));
            next += result_bytes(job) + job.workspace_bytes();
        }
    }

    void run(const std::vector<DepthJob>& jobs, const std::vector<Stroke>& strokes) {
        const DepthJob* delivered_jobs = courier_.add(jobs);
        const Stroke* delivered_strokes = courier_.add(strokes);
        courier_.send();
        fill_depth(jobs, delivered_jobs, device_.stream());
        paint(strokes, delivered_strokes, device_.stream());
    }

    Device& device_;
    std::vector<NetworkInput> inputs_;
    Courier courier_;
    Memory workspace_;
    size_t workspace_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(Device& device, std::vector<NetworkInput> inputs) {
    return std::make_unique<GpuEncoder>(device, std::move(inputs));
}

}  // namespace dusknet::cuda
