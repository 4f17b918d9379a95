// Finds the people in a colour image and its depth map, through the C++ interface.
//   g++ detect.cpp $(pkg-config --cflags --libs dusknet) -o detect
//   ./detect colour.png depth.png depth_scale=1000 camera=615,615,320,240
#include <cmath>
#include <cstdio>
#include <dusknet.hpp>

int main(int argc, char** argv) try {
    if (argc < 3) {
        std::fprintf(stderr, "usage: %s COLOUR DEPTH [key=value...]\n", argv[0]);
        return 2;
    }
    dusknet::Detector detector(dusknet::Settings(argv + 3, argv + argc));

    // A camera's buffer would be: dusknet::Image colour{pixels, width, height, DUSKNET_BGR};
    const auto colour = dusknet::read_image(argv[1]), depth = dusknet::read_image(argv[2]);
    for (const dusknet::Object& it : detector.detect(*colour, *depth)) {
        std::printf("%s %.4f box %.1f %.1f %.1f %.1f", detector.class_name(it.class_id), it.score, it.left, it.top,
                    it.right, it.bottom);
        if (!std::isnan(it.distance)) std::printf(" distance %.3f", it.distance);
        if (!std::isnan(it.x)) std::printf(" position %.3f %.3f %.3f", it.x, it.y, it.z);
        std::printf("\n");
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
