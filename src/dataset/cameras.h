// What the user's camera=, baseline= or calibration= does to a frame. Images are never warped: maps are brought to
// the first image, so that boxes and positions refer to the picture that the user has.
#pragma once
#include <memory>
#include <mutex>

#include "dataset/data_file.h"
#include "dataset/data_set.h"
#include "io/calibration.h"
#include "plan/frame_view.h"
#include "plan/stereo_matcher.h"

namespace dusknet {

// Fails unless each map has the proportions of the first image.
void check_same_view(const FrameView& frame, const SampleFiles& files);

// Safe to use from several threads.
class Cameras {
public:
    // Without a matcher, it takes the CPU's.
    explicit Cameras(FrameSettings settings, std::shared_ptr<StereoMatcher> matcher = nullptr);

    // Sets the frame's rig, and registers its depth if a camera of its own recorded it.
    void align(Frame& frame, const SampleFiles& files) const;

    // What align() finds, from the frame's sizes alone.
    struct Alignment {
        Rig rig;
        bool registers_depth = false;
    };
    Alignment alignment_of(const FrameView& frame, const SampleFiles& files) const;

    // In the colour camera's view. Without a colour image, that has the calibration's size or else the depth map's.
    DepthMap register_depth(const DepthMap& depth, const Path& path, std::optional<ImageFile> colour) const;

    // The left image's disparity.
    Image<float> match(const ColourImage& left, const ColourImage& right, const SampleFiles& files) const;

    // Makes whichever of depth and disparity an aligned frame lacks from the other. Returns false if the camera or
    // the baseline is not known.
    bool convert(Frame& frame, const SampleFiles& files) const;
    bool convert(Frame& frame, const ImageFile& first) const;  // for a frame whose first image is held elsewhere

private:
    struct Setup;
    std::shared_ptr<Setup> setup_for(const ImageFile& image) const;

    FrameSettings settings_;
    std::shared_ptr<StereoMatcher> matcher_;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<Setup> last_;
};

}  // namespace dusknet
