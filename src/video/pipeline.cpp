#include "video/pipeline.h"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/parallel.h"
#include "video/ahead.h"
#include "video/raw.h"

namespace dusknet::video {
namespace {

// By default, the C library hands each freed frame back to the system, and the next one faults all its pages in again.
void keep_freed_frames() {
    ::mallopt(M_ARENA_MAX, 1);
    ::mallopt(M_MMAP_THRESHOLD, 32 << 20);  // the most it takes, and enough for a 4K frame
    ::mallopt(M_TRIM_THRESHOLD, 1 << 30);
}

class Run {
public:
    Run(const Pipeline& pipeline, std::unique_ptr<Stream> stream)
        : pipeline_(pipeline), source_(std::move(stream), std::max(4, pipeline.lanes[0].detector->batch())) {}

    void work(const Lane& lane) {
        set_thread_count(lane.threads);  // the setting belongs to the calling thread
        for (bool goes_on = true; goes_on;) {
            int64_t ticket = 0;
            std::vector<Sighting> sightings;
            std::exception_ptr failure;
            try {
                std::unique_lock taking(taking_);
                ticket = tickets_++;
                std::vector<Shot> shots = source_.take(lane.detector->batch());
                taking.unlock();
                sightings = read(std::move(shots));
                detect(*lane.detector, sightings);
            } catch (...) {
                failure = std::current_exception();
            }
            goes_on = hand_on(ticket, sightings, failure);
        }
    }

    void rethrow() const {
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    std::vector<Sighting> read(std::vector<Shot> shots) const {
        std::vector<Sighting> sightings(shots.size());
        parallel_for(std::ssize(shots), [&](int64_t i) {
            Shot& shot = sightings[i].shot = std::move(shots[i]);
            try {
                if (Raster* depth = decoded_depth(shot)) drop_tint(*depth);
                shot.read_rasters();
                sightings[i].frame = pipeline_.reader.read(std::move(*shot.first), std::move(*shot.second), shot.files);
            } catch (const Error& error) {
                shot.problem = error.what();
            }
        });
        return sightings;
    }

    Raster* decoded_depth(Shot& shot) const {
        const SampleLayout& layout = pipeline_.reader.layout();
        auto& raster =
            layout.need == SampleLayout::Need::second && shot.files.second.empty() ? shot.first : shot.second;
        return raster && layout.second == Second::depth ? &*raster : nullptr;
    }

    void detect(Detector& detector, std::span<Sighting> sightings) {
        std::vector<const Frame*> frames;
        for (const Sighting& sighting : sightings)
            if (sighting.shot.problem.empty()) frames.push_back(&sighting.frame);
        std::unique_lock detecting(detecting_, std::defer_lock);
        if (&detector == pipeline_.lanes[0].detector) detecting.lock();
        const auto lists = detector.detect(frames, pipeline_.settings);
        detecting = {};
        auto list = lists.begin();
        for (auto& [shot, frame, objects] : sightings)
            if (shot.problem.empty()) objects = describe_objects(*list++, frame, pipeline_.names);
    }

    bool hand_on(int64_t ticket, std::span<Sighting> sightings, const std::exception_ptr& failure) {
        std::unique_lock lock(handing_);
        turn_changed_.wait(lock, [&] { return turn_ == ticket; });
        if (!ended_) {
            try {
                if (failure) std::rethrow_exception(failure);
                for (Sighting& sighting : sightings) pipeline_.receive(sighting);
            } catch (...) {
                failure_ = std::current_exception();
                request_stop();
            }
            ended_ = sightings.empty() || failure_;
        }
        ++turn_;
        turn_changed_.notify_all();
        return !ended_;
    }

    const Pipeline& pipeline_;
    Ahead source_;
    std::mutex taking_, detecting_, handing_;  // `detecting_` guards the first lane's detector, which others may share
    std::condition_variable turn_changed_;
    int64_t tickets_ = 0, turn_ = 0;
    bool ended_ = false;
    std::exception_ptr failure_;
};

}  // namespace

void Pipeline::run(std::unique_ptr<Stream> stream) const {
    keep_freed_frames();
    Run run(*this, std::move(stream));
    std::vector<std::jthread> others;
    for (const Lane& lane : std::span(lanes).subspan(1)) others.emplace_back([&run, lane] { run.work(lane); });
    run.work(lanes[0]);
    others.clear();
    run.rethrow();
}

}  // namespace dusknet::video
