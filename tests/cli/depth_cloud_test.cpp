#include <cstring>

#include "io/depth_file.h"
#include "io/image_file.h"
#include "math/camera.h"
#include "support/harness.h"

namespace dusknet {
namespace {

TEST_CASE("depth cloud writes each reading as a point, with its colour") {
    const test::Scratch folder;
    DepthMap depth(4, 2, 1);
    *depth.at(3, 1) = 2;
    write_depth(folder / "d.png", depth);
    ColourImage colour(8, 4, 3);
    *colour.at(7, 3) = 'R';
    write_image(folder / "c.png", colour);
    const auto cloud = [&](std::vector<std::string> words) {
        words.insert(words.begin(), {"depth", "cloud", "-nogpu", "-out", "a.ply", "-depth_scale", "1000"});
        return test::run_dusknet(folder.path(), words);
    };
    const auto check_point = [&](size_t colour_bytes) {
        const std::string ply = read_file(folder / "a.ply");
        CHECK_MENTIONS(ply, "element vertex 1\n");
        const std::string body = ply.substr(ply.find("end_header\n") + 11);
        REQUIRE(body.size() == sizeof(Vector3) + colour_bytes);
        Vector3 point;
        std::memcpy(&point, body.data(), sizeof point);
        CHECK(point.x == doctest::Approx(0.75));
        CHECK(point.y == doctest::Approx(0.25));
        CHECK(point.z == 2);
        return body.substr(sizeof point);
    };

    REQUIRE(cloud({"d.png", "-camera", "4,4,1.5,0.5", "-picture", "p.png"}).status == 0);
    check_point(0);
    CHECK(*read_colour(folder / "p.png").at(3, 1) > 0);
    REQUIRE(cloud({"c.png", "d.png", "-camera", "8,8,3.5,1.5"}).status == 0);
    CHECK(check_point(3) == std::string("R\0\0", 3));
    CHECK_MENTIONS(cloud({"d.png"}).err, "needs the camera");
}

}  // namespace
}  // namespace dusknet
