#include "dataset/list.h"

#include "support/harness.h"

namespace dusknet {
namespace {

constexpr SampleLayout with_depth{SampleLayout::Need::both};

// Empty files will do, since lists never open what they name.
struct Recording : test::Scratch {
    explicit Recording(std::initializer_list<const char*> names) {
        for (const char* name : names) write(name, "");
    }

    // "first|second" or the problem, for each entry.
    std::vector<std::string> pairs(const Listing& listing) const {
        std::vector<std::string> texts;
        texts.reserve(listing.entries.size());
        for (const auto& [files, name, problem] : listing.entries) {
            texts.push_back(!problem.empty() ? problem
                                             : files.first.lexically_relative(path()).string() + "|" +
                                                   files.second.lexically_relative(path()).string());
        }
        return texts;
    }
    std::string line(std::string_view text, SampleLayout layout = with_depth) const {
        const auto texts = pairs(read_listing(write("list.txt", text), layout));
        REQUIRE(texts.size() == 1);
        return texts[0];
    }
};

TEST_CASE("a list line names its two files however they are parted") {
    const Recording set{"my rgb/a #1.JPG", "my depth/a 1.png"};
    for (const char* line : {"my rgb/a #1.JPG my depth/a 1.png", "my rgb/a #1.JPG\t\tmy depth/a 1.png \r\n\r\n",
                             "\xEF\xBB\xBF# pairs\nmy rgb/a #1.JPG, my depth/a 1.png  # the first",
                             R"("my rgb\a #1.JPG";"my depth\a 1.png";)"}) {
        CHECK(set.line(line) == "my rgb/a #1.JPG|my depth/a 1.png");
    }
    CHECK(set.line("my rgb/a #1.JPG gone.png", {}) == "my rgb/a #1.JPG|");
    CHECK_MENTIONS(set.line("\nmy rgb/a #1.JPG gone.png"), "list.txt:2: gone.png: there is no such file");
    CHECK_MENTIONS(set.line("a.png b.png c.png"), "has 3 names");
    CHECK_MENTIONS(set.line("a" + std::string(500'000, '#')), "list.txt:1: has 500001 bytes, too many for one sample");
    CHECK_MENTIONS(test::error_of([&] { set.line("# nothing\n"); }), "list.txt: is empty");
}

TEST_CASE("a list line with one file finds its partner in a sibling folder") {
    const Recording set{"a/rgb/1.jpg",         "a/depth/1.PNG",       "a/rgb/2.jpg",   "a/depth/3.png",
                        "b/images/val/1.jpg",  "b/depth/val/1.npy",   "c/left/1.png",  "c/right/1.png",
                        "d/image_2/1.png",     "d/image_3/1.png",     "e/color/1.png", "e/disparity/1.pfm",
                        "f/Color/color_7.png", "f/Depth/7-depth.png", "g/rgb/1.jpg",   "g/depth/1.png",
                        "g/depth/1.jpg"};
    CHECK(set.line("a/rgb/1.jpg") == "a/rgb/1.jpg|a/depth/1.PNG");
    CHECK(set.line("a/rgb/2.jpg") == "a/rgb/2.jpg|");
    CHECK(set.line("b/images/val/1.jpg") == "b/images/val/1.jpg|b/depth/val/1.npy");
    CHECK(set.line("f/Color/color_7.png") == "f/Color/color_7.png|f/Depth/7-depth.png");
    const SampleLayout stereo{SampleLayout::Need::both, Second::right, true};
    CHECK(set.line("c/left/1.png", stereo) == "c/left/1.png|c/right/1.png");
    CHECK(set.line("d/image_2/1.png", stereo) == "d/image_2/1.png|d/image_3/1.png");
    CHECK(set.line("e/color/1.png", {SampleLayout::Need::both, Second::disparity}) ==
          "e/color/1.png|e/disparity/1.pfm");
    CHECK_MENTIONS(set.line("e/color/1.png"), "put second=disparity");
    CHECK_MENTIONS(set.line("g/rgb/1.jpg"), "could go with");
}

TEST_CASE("a list may be a TUM association file, in either order, or TUM's rgb.txt") {
    const Recording set{"rgb/1305031102.175304.png", "depth/1305031102.160407.png", "depth/1305031102.194330.png"};
    const std::string colour = "1305031102.175304 rgb/1305031102.175304.png";
    const std::string depth = "1305031102.160407 depth/1305031102.160407.png";
    const std::string lines[] = {colour + " " + depth, depth + "\t" + colour, "# timestamp filename\n" + colour};
    for (const std::string& line : lines)
        CHECK(set.line(line) == "rgb/1305031102.175304.png|depth/1305031102.160407.png");
}

TEST_CASE("a list may be one of KITTI's splits, however the archives were unpacked") {
    const SampleLayout stereo{SampleLayout::Need::both, Second::right, true};
    const Recording merged{"training/image_2/000007.png", "training/image_3/000007.png", "testing/image_2/000007.png"};
    const auto first_of = [&](const char* list) {
        const ListEntry entry = read_listing(merged.write(list, "000007\r\n"), stereo).entries.at(0);
        return std::filesystem::relative(entry.files.first, merged.path()).string();
    };
    CHECK(merged.line("000007", stereo) == "training/image_2/000007.png|training/image_3/000007.png");
    CHECK(first_of("ImageSets/val.txt") == "training/image_2/000007.png");
    CHECK(first_of("ImageSets/test.txt") == "testing/image_2/000007.png");
    CHECK_MENTIONS(merged.line("000008"), "000008.png: there is no such file");

    const Recording apart{"data_object_image_2/training/image_2/000007.png",
                          "data_object_image_3/training/image_3/000007.png"};
    CHECK(apart.line("000007", stereo) ==
          "data_object_image_2/training/image_2/000007.png|data_object_image_3/training/image_3/000007.png");
    CHECK_MENTIONS(test::error_of([] { Recording({"a.png"}).line("000007"); }), "holds frame numbers");
}

TEST_CASE("folders pair by name, and never by a near frame number") {
    const Recording set{"rgb/10.jpg",    "rgb/2.jpg",   "rgb/3.jpg",   "rgb/._2.jpg",
                        "rgb/notes.txt", "depth/2.png", "depth/4.png", "depth/10.png"};
    const Listing listing = read_listing(set.path(), with_depth);
    CHECK(set.pairs(listing) == std::vector<std::string>{"rgb/2.jpg|depth/2.png", "rgb/10.jpg|depth/10.png"});
    CHECK(listing.unpaired_first == std::vector{set / "rgb/3.jpg"});
    CHECK(listing.unpaired_second == std::vector{set / "depth/4.png"});
}

TEST_CASE("folders pair by the nearest time, each frame once") {
    const Recording set{"c/_Color_1612345678000.25.png",
                        "c/_Color_1612345678033.25.png",
                        "c/_Color_1612345678066.25.png",
                        "d/1612345678.015000.png",
                        "d/1612345678070000000.png",
                        "d/1612345679.png",
                        "other/5.png"};
    const Listing listing = read_listing(set / "c", with_depth, set / "d");
    CHECK(set.pairs(listing) == std::vector<std::string>{"c/_Color_1612345678000.25.png|d/1612345678.015000.png",
                                                         "c/_Color_1612345678066.25.png|d/1612345678070000000.png"});
    CHECK(listing.unpaired_first == std::vector{set / "c/_Color_1612345678033.25.png"});
    CHECK(listing.unpaired_second == std::vector{set / "d/1612345679.png"});
    CHECK_MENTIONS(test::error_of([&] { read_listing(set / "c", with_depth, set / "other"); }), "no frame of");
    CHECK_MENTIONS(test::error_of([&] { read_listing(set / "c", with_depth, set / "other/5.png"); }),
                   "must be one too");
}

}  // namespace
}  // namespace dusknet
