// Visits one solid at a time, within its bounds, so that its numbers are the same in every lane of a vector.
#include "cpu/pixels/renderer.h"

#include "cpu/pixels/vectorised.h"

// No pixel of the next loop depends on another.
#ifdef __clang__
#define DUSK_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define DUSK_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace dusknet::cpu {
namespace {

using namespace scene;

constexpr int lanes = 16;

// The nearest solid at each pixel. Rows are padded to whole runs of `lanes`.
struct Hits {
    int pitch;
    std::vector<float> depths;
    std::vector<int> solids;

    Hits(int width, int height)
        : pitch(round_up(width, lanes)), depths(size_t(pitch) * height, no_hit), solids(depths.size()) {}
};

template <Form form>
DUSK_HD void trace_as(const Solid solid, int index, const Camera camera, Hits& hits) {
    const pixels::Rect bounds = solid.bounds;
    for (int y = bounds.y; y < bounds.y + bounds.height; ++y) {
        float* depths = &hits.depths[size_t(y) * hits.pitch];
        int* solids = &hits.solids[size_t(y) * hits.pitch];
        for (int first = bounds.x / lanes * lanes; first < bounds.x + bounds.width; first += lanes) {
            DUSK_INDEPENDENT
#pragma GCC unroll 1
            for (int i = 0; i < lanes; ++i) {
                const int x = first + i;
                const float depth = depth_of(solid, form, ray_of(camera, x, y)), before = depths[x];
                const int earlier = solids[x];
                solids[x] = depth < before ? index : earlier;
                depths[x] = least(depth, before);
            }
        }
    }
}

DUSK_VECTORISED void trace(const Solid& solid, int index, const Camera& camera, Hits& hits) {
    switch (solid.form) {
        case Form::ball: return trace_as<Form::ball>(solid, index, camera, hits);
        case Form::cone: return trace_as<Form::cone>(solid, index, camera, hits);
        case Form::box: return trace_as<Form::box>(solid, index, camera, hits);
        case Form::room: return trace_as<Form::room>(solid, index, camera, hits);
        case Form::vault: return trace_as<Form::vault>(solid, index, camera, hits);
    }
}

template <Form form>
DUSK_HD void shade_as(const Solid solid, int index, const Optics optics, const Hits& hits, const Planes planes) {
    const pixels::Rect bounds = solid.bounds;
    for (int y = bounds.y; y < bounds.y + bounds.height; ++y) {
        const float* depths = &hits.depths[size_t(y) * hits.pitch];
        const int* solids = &hits.solids[size_t(y) * hits.pitch];
        for (int first = bounds.x / lanes * lanes; first < bounds.x + bounds.width; first += lanes) {
            int shown = 0;
#pragma omp simd reduction(| : shown)
            for (int i = 0; i < lanes; ++i) shown |= solids[first + i] == index ? 1 : 0;
            if (shown == 0) continue;
            float values[5][lanes];
            const Planes run{{values[0]}, {values[1]}, {values[2]}, {values[3]}, {values[4]}};
            DUSK_INDEPENDENT
            for (int i = 0; i < lanes; ++i)
                run.store(
                    i, 0,
                    radiance_of(solid, form, optics.lighting, ray_of(optics.camera, first + i, y), depths[first + i]));
            DUSK_INDEPENDENT
            for (int i = 0; i < lanes; ++i)
                if (solids[first + i] == index)
                    planes.store(first + i, y,
                                 {{values[0][i], values[1][i], values[2][i]}, values[3][i], values[4][i]});
        }
    }
}

// A room has a box's normals, and a vault a cone's.
DUSK_VECTORISED void shade(const Solid& solid, int index, const Optics& optics, const Hits& hits,
                           const Planes& planes) {
    if (solid.form == Form::ball) return shade_as<Form::ball>(solid, index, optics, hits, planes);
    if (solid.form == Form::box || solid.form == Form::room)
        return shade_as<Form::box>(solid, index, optics, hits, planes);
    shade_as<Form::cone>(solid, index, optics, hits, planes);
}

DUSK_VECTORISED void record(const Optics optics, const Planes planes, Shot& shot) {
    std::vector<int> memory(optics.width);
    int* row = memory.data();
    for (int y = 0; y < optics.height; ++y) {
        DUSK_INDEPENDENT
        for (int x = 0; x < optics.width; ++x)
            planes.measured.at(x, y) = measure(optics.depth, optics.camera, planes, x, y);
        DUSK_INDEPENDENT
        for (int x = 0; x < optics.width; ++x) row[x] = develop(optics.colour, optics.camera, planes, x, y);
        uint8_t* rgb = shot.colour.at(0, y);
        for (int x = 0; x < optics.width; ++x) store_colour(row[x], rgb + 3 * x);
    }
    for (int y = 0; y < optics.height; ++y) {
        float* depth = shot.depth.at(0, y);
        DUSK_INDEPENDENT
        for (int x = 0; x < optics.width; ++x) row[x] = registered(optics.depth, optics.camera, planes.measured, x, y);
        for (int x = 0; x < optics.width; ++x) depth[x] = planes.measured.origin[row[x]];
    }
}

class CpuRenderer final : public Renderer {
public:
    Shot render(const World& world) override {
        const Optics& optics = world.optics;
        const int count = std::ssize(world.solids);
        Hits hits(optics.width, optics.height);
        for (int i = 0; i < count; ++i) trace(world.solids[i], i, optics.camera, hits);

        Shot shot(optics.width, optics.height);
        for (int y = 0; y < optics.height; ++y) {
            int* solids = &hits.solids[size_t(y) * hits.pitch];
            uint8_t* people = shot.people.at(0, y);
            for (int x = 0; x < optics.width; ++x) people[x] = world.solids[solids[x]].person;
            std::fill(solids + optics.width, solids + hits.pitch, -1);  // so that the planes' margins stay zero
        }
        std::vector<float> memory(Planes::count * optics.plane_floats());
        const Planes planes = optics.planes_in(memory.data());
        for (int i = 0; i < count; ++i) shade(world.solids[i], i, optics, hits, planes);
        record(optics, planes, shot);
        return shot;
    }
};

}  // namespace

std::unique_ptr<Renderer> make_renderer() { return std::make_unique<CpuRenderer>(); }

}  // namespace dusknet::cpu
