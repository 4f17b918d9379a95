#include "cuda/pixels/encoder.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "cuda/pixels/courier.h"
#include "cuda/pixels/kernels.h"
#include "cuda/pixels/unpack.h"
#include "plan/pixels/piece.h"

namespace dusknet::cuda {
namespace {

using namespace pixels;

// What a batch sends to the GPU. An item that several inputs or pieces read goes once.
class Manifest {
public:
    void list(const void* host, size_t bytes) { items_[host].bytes = std::max(items_[host].bytes, bytes); }

    void list_maps(const PreparedFrame& frame, std::span<const NetworkInput> inputs) {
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
    PixelView delivered(const PixelView& pixels) const {
        return pixels.on_device ? pixels : pixels.moved_to(delivered(pixels.lowest()), true);
    }

private:
    struct Item {
        size_t bytes = 0;
        const void* delivered = nullptr;
    };
    std::map<const void*, Item> items_;
};

class GpuEncoder final : public ViewEncoder {
public:
    GpuEncoder(Device& device, std::vector<NetworkInput> inputs)
        : device_(device), inputs_(std::move(inputs)), courier_(device) {}

    std::vector<BoxMapping> encode_views(std::span<const FrameView> given, Fit fit) override {
        std::vector<FrameView> frames(given.begin(), given.end());
        std::vector<PixelView*> maps;  // those that the network reads
        for (FrameView& frame : frames) {
            require_sources(frame, inputs_);
            for (const Source source : {Source::colour, Source::depth, Source::disparity, Source::image})
                if (reads(inputs_, source)) maps.push_back(&frame[source]);
        }
        Manifest manifest;
        for (const PixelView* map : maps)
            if (!map->on_device) manifest.list(map->lowest(), map->extent());
        manifest.pack(courier_, frames.size(), frames.size() * inputs_.size());
        for (PixelView* map : maps) *map = manifest.delivered(*map);
        const std::vector<Unpacking> unpackings = make_plain(maps);
        const std::vector<DepthJob> jobs = depth_jobs(frames);

        std::vector<Stroke> strokes;
        std::vector<BoxMapping> mappings;
        for (int i = 0; i < std::ssize(frames); ++i) {
            const Placement placement = fit_frame(frames[i], i, inputs_[0].view.shape, fit);
            mappings.push_back(box_mapping(placement));
            for (const NetworkInput& input : inputs_) {
                const bool is_depth = input.spec.source == Source::depth;
                Map map = map_of(frames[i][input.spec.source]);
                if (is_depth) map.data = jobs[i].fill.nearness.data;
                strokes.push_back(make_stroke(input, map, is_depth ? jobs[i].levelling.found : nullptr, placement));
            }
        }
        run(unpackings, jobs, strokes);
        return mappings;
    }

    void admit(const PixelView& pixels, void* stream, const char* name) override {
        cudaStream_t own = device_.stream();
        for (const std::byte* end : {pixels.lowest(), pixels.lowest() + pixels.extent() - 1}) {
            cudaPointerAttributes memory{};
            check(cudaPointerGetAttributes(&memory, end), "looking at a pointer");
            const bool is_own = memory.type == cudaMemoryTypeDevice && memory.device == device_.index();
            if (!is_own && memory.type != cudaMemoryTypeManaged)
                fail("{}: is said to be on the device, but not all of it is in GPU {}'s memory", name, device_.index());
        }
        record(written_, static_cast<cudaStream_t>(stream));
        wait(own, written_);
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
        run({}, {}, strokes);
    }

private:
    struct Unpacking {
        PixelView from;
        void* to;
    };

    // Device memory that only grows.
    struct Room {
        Memory memory;
        size_t bytes = 0;

        std::byte* at_least(size_t needed, Device& device) {
            if (needed > bytes) *this = {device.allocate(needed), needed};
            return memory.get();
        }
    };

    // Points each map that is not plain at the place where it will be unpacked.
    std::vector<Unpacking> make_plain(std::vector<PixelView*> maps) {
        std::erase_if(maps, [](const PixelView* map) { return map->is_plain(); });
        const auto plain_form = [](const PixelView& map) {
            const bool is_colour = map.type == PixelType::u8;
            PixelView plain{.width = map.width,
                            .height = map.height,
                            .channels = is_colour ? 3 : 1,
                            .type = is_colour ? PixelType::u8 : PixelType::f32};
            plain.stride = plain.row_bytes();
            return plain;
        };
        size_t total = 0;
        for (const PixelView* map : maps) total += Courier::room_for(plain_form(*map).extent());
        std::byte* next = unpacked_.at_least(total, device_);
        std::vector<Unpacking> unpackings;
        for (PixelView* map : maps) {
            unpackings.push_back({*map, next});
            *map = plain_form(*map);
            map->data = next;
            next += Courier::room_for(map->extent());
        }
        return unpackings;
    }

    // Each has a workspace and a place for its result.
    std::vector<DepthJob> depth_jobs(std::span<const FrameView> frames) {
        std::vector<DepthJob> jobs;
        if (!reads(inputs_, Source::depth)) return jobs;
        const auto result_bytes = [](const DepthJob& job) {
            return Courier::room_for(job.fill.nearness.count() * sizeof(float));
        };
        size_t total = 0;
        for (const FrameView& frame : frames) {
            jobs.emplace_back(frame, reads(inputs_, Source::colour), reads_hha(inputs_));
            total += result_bytes(jobs.back()) + jobs.back().workspace_bytes();
        }
        std::byte* next = workspace_.at_least(total, device_);
        for (DepthJob& job : jobs) {
            job.fill.nearness.data = reinterpret_cast<float*>(next);
            job.bind(next + result_bytes(job));
            next += result_bytes(job) + job.workspace_bytes();
        }
        return jobs;
    }

    void run(const std::vector<Unpacking>& unpackings, const std::vector<DepthJob>& jobs,
             const std::vector<Stroke>& strokes) {
        const DepthJob* delivered_jobs = courier_.add(jobs);
        const Stroke* delivered_strokes = courier_.add(strokes);
        courier_.send();
        for (const auto& [from, to] : unpackings) unpack(from, to, device_.stream());
        fill_depth(jobs, delivered_jobs, device_.stream());
        paint(strokes, delivered_strokes, device_.stream());
    }

    Device& device_;
    std::vector<NetworkInput> inputs_;
    Courier courier_;
    Event written_ = make_event();
    Room unpacked_, workspace_;
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(Device& device, std::vector<NetworkInput> inputs) {
    return std::make_unique<GpuEncoder>(device, std::move(inputs));
}

}  // namespace dusknet::cuda
