// dusknet for C++17 and later. It is a thin layer over dusknet.h, which describes the arguments, so it suits any
// compiler and standard library. A failure is thrown as dusknet::Error, or as std::bad_alloc.
#pragma once
#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include "dusknet.h"

namespace dusknet {
inline namespace v1 {

using Image = dusknet_image;
using Frame = dusknet_frame;
using Object = dusknet_object;
using Progress = dusknet_progress;
using Settings = std::vector<std::string>;  // each "key=value"

struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
};

namespace detail {

template <auto release>
struct Releaser {
    template <class T>
    void operator()(T* thing) const {
        release(thing);
    }
};

template <class T, auto release = dusknet_free>
using Owned = std::unique_ptr<T, Releaser<release>>;

// Calls a C function with these arguments and then its output.
template <class Owner, class Function, class... Arguments>
Owner make(Function function, Arguments... arguments) {
    typename Owner::pointer made = nullptr;
    const dusknet_status status = function(arguments..., &made);
    if (status == DUSKNET_OUT_OF_MEMORY) throw std::bad_alloc();
    if (status != DUSKNET_OK) throw Error(dusknet_error());
    return Owner(made);
}

inline std::vector<const char*> c_list(const Settings& settings) {
    std::vector<const char*> list(settings.size() + 1);
    for (size_t i = 0; i < settings.size(); ++i) list[i] = settings[i].c_str();
    return list;
}

inline const char* or_null(const std::string& path) { return path.empty() ? nullptr : path.c_str(); }

}  // namespace detail

using OwnedImage = detail::Owned<Image, dusknet_free_image>;

inline OwnedImage read_image(const std::string& path) {
    return detail::make<OwnedImage>(dusknet_read_image, path.c_str());
}

class Detector {
public:
    // These load the people model.
    explicit Detector(const Settings& settings = {}) : Detector("", "", settings) {}
    explicit Detector(std::initializer_list<std::string> settings) : Detector("", "", settings) {}

    Detector(const std::string& cfg, const std::string& weights, const Settings& settings = {})
        : handle_(detail::make<Handle>(dusknet_open, detail::or_null(cfg), detail::or_null(weights),
                                       detail::c_list(settings).data())) {}

    std::vector<Object> detect(const Frame* frames, size_t count) {
        size_t found = 0;
        const auto objects = detail::make<detail::Owned<Object>>(
            [&](Object** made) { return dusknet_detect(handle_.get(), frames, count, made, &found); });
        return {objects.get(), objects.get() + found};
    }
    std::vector<Object> detect(const std::vector<Frame>& frames) { return detect(frames.data(), frames.size()); }
    std::vector<Object> detect(const Frame& frame) { return detect(&frame, 1); }
    std::vector<Object> detect(const Image& colour, const Image& depth = {}) {
        Frame frame{};
        frame.colour = colour;
        frame.depth = depth;
        return detect(frame);
    }

    const char* class_name(int class_id) const { return dusknet_class_name(handle_.get(), class_id); }
    const char* device_name() const { return dusknet_device_name(handle_.get()); }

private:
    using Handle = detail::Owned<dusknet_detector, dusknet_close>;
    Handle handle_;
};

class Rig {
public:
    explicit Rig(const Settings& settings = {})
        : handle_(detail::make<Handle>(dusknet_open_rig, detail::c_list(settings).data())) {}
    explicit Rig(std::initializer_list<std::string> settings) : Rig(Settings(settings)) {}

    OwnedImage fill(const Frame& frame) { return detail::make<OwnedImage>(dusknet_fill, handle_.get(), &frame); }
    OwnedImage hha(const Frame& frame, const Image* raw = nullptr) {
        return detail::make<OwnedImage>(dusknet_hha, handle_.get(), &frame, raw);
    }
    OwnedImage stereo(const Frame& frame) { return detail::make<OwnedImage>(dusknet_stereo, handle_.get(), &frame); }
    OwnedImage register_depth(const Frame& frame) {
        return detail::make<OwnedImage>(dusknet_register, handle_.get(), &frame);
    }

private:
    using Handle = detail::Owned<dusknet_rig, dusknet_close_rig>;
    Handle handle_;
};

// Returns the newest checkpoint's path. When `go_on` returns false, or throws, the run saves and stops.
inline std::string train(const std::string& data, const std::string& cfg, const std::string& weights = "",
                         const Settings& settings = {}, const std::function<bool(const Progress&)>& go_on = {}) {
    std::exception_ptr thrown;
    auto stops = [&](const Progress& progress) {
        try {
            return go_on && !go_on(progress);
        } catch (...) {
            thrown = std::current_exception();
            return true;
        }
    };
    const dusknet_on_step on_step = [](const Progress* progress, void* context) -> int {
        return (*static_cast<decltype(stops)*>(context))(*progress);
    };
    const auto path =
        detail::make<detail::Owned<char>>(dusknet_train, data.c_str(), cfg.c_str(), detail::or_null(weights),
                                          detail::c_list(settings).data(), on_step, &stops);
    if (thrown) std::rethrow_exception(thrown);
    return path.get();
}

// Returns JSON. Without `cfg` and `weights`, it measures the people model.
inline std::string evaluate(const std::string& data, const std::string& cfg = "", const std::string& weights = "",
                            const Settings& settings = {}) {
    return detail::make<detail::Owned<char>>(dusknet_evaluate, data.c_str(), detail::or_null(cfg),
                                             detail::or_null(weights), detail::c_list(settings).data())
        .get();
}

}  // namespace v1
}  // namespace dusknet
