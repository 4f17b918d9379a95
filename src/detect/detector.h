#pragma once
#include <memory>
#include <span>
#include <vector>

#include "detect/blank.h"
#include "graph/model.h"
#include "plan/inference.h"

namespace dusknet {

struct DetectSettings {
    float threshold = 0.25F, nms = 0.45F;
    bool letterbox = false;  // also when the cfg does not ask for it
    bool proposals = false;  // score by objectness alone, with all classes as class 0
    Blank blank = Blank::none;
};

// Frames in, boxes out; a classifier gives each class's probability, with the whole frame as its box.
// The back end and the model must outlive it.
class Detector {
public:
    Detector(Backend& backend, const Model& model, const Weights& weights, int batch = 1);

    const Model& model() const { return model_; }
    Backend& backend() const { return parameters_.backend(); }
    int batch() const { return batch_; }

    // One list for each frame, by class and then by falling score. Any number of frames; they run `batch` at a time.
    std::vector<std::vector<Detection>> detect(std::span<const Frame* const> frames, const DetectSettings& settings);
    std::vector<std::vector<Detection>> detect(std::span<const FrameView> frames, const DetectSettings& settings);

    ViewEncoder& encoder() { return dynamic_cast<ViewEncoder&>(*encoder_); }

private:
    void connect();

    const Model& model_;
    int batch_;
    ParameterStore parameters_;
    Inference inference_;
    std::unique_ptr<Encoder> encoder_;
    std::unique_ptr<BoxFinder> finder_;
};

}  // namespace dusknet
