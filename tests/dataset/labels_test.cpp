#include "dataset/labels.h"

#include "support/harness.h"

namespace dusknet {
namespace {

LabelFile labels_from(std::string_view text) {
    const test::Scratch folder;
    const std::string names[] = {"pedestrian", "Car"};
    return read_labels(folder.write("a.txt", text), names, [] { return Frame::Size{1000, 400}; });
}

void check_only_label(const LabelFile& file, int class_id, Box box) {
    CHECK(file.problems.empty());
    REQUIRE(file.labels.size() == 1);
    CHECK(file.labels[0].class_id == class_id);
    CHECK(iou(file.labels[0].box, box) == doctest::Approx(1));
}

TEST_CASE("a label reads the same however it was typed") {
    for (const char* text :
         {"1 0.5 0.25 0.2 0.1", "\xEF\xBB\xBF\r\n1\t.5  .25 2e-1 +0.1 \r\n\r\n", "1.0 0,5 0,25 0,2 0,1",
          "# one car\n1,0.5,0.25,0.2,0.1 # parked", "1, 0.5, 0.25, 0.2, 0.1,", "1;0,5;0,25;0,2;0,1"}) {
        CAPTURE(text);
        check_only_label(labels_from(text), 1, {0.5F, 0.25F, 0.2F, 0.1F});
    }
    CHECK(labels_from("").labels.empty());
}

TEST_CASE("a label a little over the edge is clipped and counted") {
    const LabelFile file = labels_from("0 0.95 0.05 0.2 0.2");
    check_only_label(file, 0, Box::from_edges(0.85F, 0, 1, 0.15F));
    CHECK(file.clipped == 1);
    CHECK(labels_from("0 0.166667 0.5 0.333335 1").clipped == 0);
}

TEST_CASE("every bad label is reported with its line") {
    const LabelFile file = labels_from(
        "15 0.5 0.5 0.1 0.1\n0 320 240 50 100\n0 0.5 0.5 0.1\n0 0.5 0.5 0.1 0.1\ncar 0.5 0.5 0.1 0.1\n"
        "0 0.5 0.5 0 0.1\n0 1.5 0.5 0.1 0.1\n0 nan 0.5 0.1 0.1\n0 .1 .1 .2 .1 .2 .2\nCar 0 0 1 100 100 300\n0.5 .5 .5 "
        ".1 .1");
    const char* expected[] = {"a.txt:1: has class 15, but the cfg has classes=2",
                              "a.txt:2: the box 320 240 50 100 seems to be in pixels",
                              "has 4 fields",
                              "a.txt:5: \"car\" is not a number",
                              "above 0",
                              "outside the image",
                              "\"nan\" is not a number",
                              "has 7 fields",
                              "a KITTI label has 15",
                              "has class 0.5"};
    REQUIRE(file.problems.size() == std::size(expected));
    for (size_t i = 0; i < std::size(expected); ++i) CHECK_MENTIONS(file.problems[i], expected[i]);
}

TEST_CASE("KITTI's labels give the boxes of the named classes") {
    check_only_label(labels_from("Van 0 0 -1.5 10 10 90 90 1.5 1.6 3.9 2.9 1.5 9.1 -1.57\n"
                                 "Car 0.00 1 -1.83 100.0 100.0 300.0 200.0 1.40 1.61 3.77 3.00 1.51 10.95 -1.57\n"
                                 "DontCare -1 -1 -10 5 5 50 50 -1 -1 -1 -1000 -1000 -1000 -10\n"),
                     1, Box::from_edges(0.1F, 0.25F, 0.3F, 0.5F));
}

TEST_CASE("label files are found in the usual layouts") {
    const std::pair<const char*, const char*> layouts[] = {
        {"obj/a.b.jpg", "obj/a.b.txt"},
        {"images/a.JPG", "labels/a.TXT"},
        {"images/train/a.png", "labels/train/a.txt"},
        {"images/JPEGImages/a.jpeg", "images/Annotations/a.txt"},
        {"image_2/a.png", "label_2/a.txt"},
        {"data_object_image_2/training/image_2/a.png", "data_object_label_2/training/label_2/a.txt"}};
    for (const auto& [image, label] : layouts) {
        const test::Scratch folder;
        CHECK(!find_label_file(folder.write(image, "")));
        const Path written = folder.write(label, "");
        CHECK(find_label_file(folder / image) == written);
    }
}

}  // namespace
}  // namespace dusknet
