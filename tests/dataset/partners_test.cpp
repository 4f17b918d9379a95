#include "dataset/partners.h"

#include "dataset/list.h"
#include "support/harness.h"

namespace dusknet {
namespace {

using Need = SampleLayout::Need;

struct Folders : test::Scratch {
    explicit Folders(std::initializer_list<const char*> names) {
        for (const char* name : names) write(name, "");
    }
    std::string partner(const char* colour) const {
        return PartnerFinder({Need::both}).partner_of(*this / colour).filename().string();
    }
    std::string listed(SampleLayout layout, const Path& second_folder = {}) const {
        std::string text;
        for (const ListEntry& entry : read_listing(path(), layout, second_folder).entries)
            text += entry.files.first.filename().string() + "|" + entry.files.second.filename().string() + " ";
        return text;
    }
};

TEST_CASE("partners: a decimal that ends a word is a frame number, unless it is Unix time") {
    CHECK_FALSE(time_stamp_seconds("cam1.0002.jpg"));
    CHECK(time_stamp_seconds("cam_1.5.jpg") == 1.5);
    CHECK(time_stamp_seconds("frame.1.5.jpg") == 1.5);
    CHECK(time_stamp_seconds("t1305031102.5.png") == 1305031102.5);
    CHECK(Folders{"rgb/cam1.0002.jpg", "depth/cam1.0001.png"}.partner("rgb/cam1.0002.jpg").empty());
}

TEST_CASE("partners: a depth file with a namesake is never matched by time") {
    const Folders set{"rgb/1.0001.jpg", "rgb/1.0002.jpg", "rgb/b_1.0001.jpg", "depth/1.0001.png"};
    CHECK(set.partner("rgb/1.0002.jpg").empty());
    CHECK(set.listed({Need::both}) == "1.0001.jpg|1.0001.png ");
    set.write("depth/1.0100.png", "");
    CHECK(set.partner("rgb/1.0002.jpg") == "1.0100.png");
}

TEST_CASE("partners: one folder may hold both streams") {
    const Folders set{"1.color.jpg", "1.depth.png", "2.jpg", "2_Depth.png", "3.depth.png"};
    const std::string pairs = "1.color.jpg|1.depth.png 2.jpg|2_Depth.png ";
    CHECK(set.listed({Need::both}) == pairs);
    CHECK(set.listed({Need::both}, set.path()) == pairs);
    CHECK(set.listed({Need::optional, Second::depth, true}) == pairs);
    CHECK(set.listed({}) == "1.color.jpg| 2.jpg| ");
    CHECK(set.partner("1.color.jpg") == "1.depth.png");
    CHECK(set.partner("1.depth.png").empty());

    CHECK(Folders{"1.depth.png", "2.depth.png"}.listed({Need::second}) == "1.depth.png| 2.depth.png| ");
    CHECK(Folders{"a.jpg", "depth charge.jpg"}.listed({}) == "a.jpg| depth charge.jpg| ");
    CHECK(Folders{"1_left.png", "1_right.png"}.listed({Need::both, Second::right, true}) == "1_left.png|1_right.png ");
}

}  // namespace
}  // namespace dusknet
