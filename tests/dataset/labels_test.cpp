#include "dataset/labels.h"

#include "dataset/coco.h"
#include "support/harness.h"

namespace dusknet {
namespace {

LabelFile labels_from(std::string_view text, const char* name = "a.txt") {
    const test::Scratch folder;
    const std::string names[] = {"pedestrian", "Car"};
    return read_labels(folder.write(name, text), names, [] { return Frame::Size{1000, 400}; });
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

TEST_CASE("a box too thin to have an area in floats is a bad label") {
    for (const char* text : {"0 0.9 0.1 1e-45 0.3", "0 0.5 0.5 1e-30 1e-30"}) {
        const LabelFile file = labels_from(text);
        CHECK_MENTIONS(file.problems.at(0), "must be above 0");
    }
    CHECK(labels_from("0 0.5 0.5 0.000001 0.000001").problems.empty());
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

std::string voc_object(const std::string& name, const std::string& more = "", const std::string& left = "100") {
    return "<object><name>" + name + "</name>" + more + "<bndbox><xmin>" + left +
           "</xmin><ymin>100</ymin><xmax>300</xmax><ymax>200</ymax></bndbox></object>\n";
}

LabelFile voc_labels(const std::string& inside) {
    return labels_from("<annotation>" + inside + "</annotation>", "a.xml");
}

TEST_CASE("VOC's labels scale by the size that they state, or else by the image's") {
    const Box box = Box::from_edges(0.1F, 0.25F, 0.3F, 0.5F);
    check_only_label(voc_labels(voc_object(" car\r\n", "<part><name>wheel</name></part>", "100.0")), 1, box);
    check_only_label(voc_labels("<size><width>0</width><height>0</height></size>" + voc_object("<![CDATA[Car]]>")), 1,
                     box);
    check_only_label(voc_labels("<size><width>500</width><height>200</height></size>" + voc_object("Car")), 1,
                     Box::from_edges(0.2F, 0.5F, 0.6F, 1));
    check_only_label(voc_labels("<source><database>The VOC2007 Database</database></source>" + voc_object("Car")), 1,
                     Box::from_edges(0.099F, 0.2475F, 0.299F, 0.4975F));

    const LabelFile file = voc_labels(voc_object("Car", "<difficult>1</difficult>") + voc_object("dog"));
    CHECK((file.labels.empty() && file.difficult.size() == 1));
    CHECK(file.strangers == std::vector<std::string>{"dog"});
}

TEST_CASE("VOC's faults are named with their line") {
    const LabelFile file = voc_labels(voc_object("Car", "", "1OO") + voc_object("Car", "", "400") +
                                      voc_object("pi\xE9ton") + "<object><name>Car</name></object>");
    const char* expected[] = {"a.xml:1: <xmin> needs a number", "a.xml:2: the box's width",
                              "a.xml:3: the object's name is not UTF-8", "a.xml:4: the object has no <bndbox>"};
    REQUIRE(file.problems.size() == std::size(expected));
    for (size_t i = 0; i < std::size(expected); ++i) CHECK_MENTIONS(file.problems[i], expected[i]);
    CHECK_MENTIONS(test::error_of([] { voc_labels("\n<object>"); }), "a.xml:2: is not well-formed XML");
    CHECK_MENTIONS(test::error_of([] { labels_from("<annotations/>", "a.xml"); }), "export them as PASCAL VOC");
}

LabelFile coco_from(const std::string& annotations) {
    const test::Scratch folder;
    const std::string names[] = {"person", "sofa"};
    const CocoSet set = read_coco(folder.write("a.json", "\xEF\xBB\xBF{\"annotations\": [" + annotations + R"(],
        "images": [{"id": 7, "file_name": "a.jpg", "width": 1000, "height": 400}],
        "categories": [{"id": 63, "name": "couch"}, {"id": 1, "name": "Person"}, {"id": 2, "name": "dog"}]})"));
    return coco_labels(set, 0, names, {});
}

TEST_CASE("COCO's categories become classes by name, and crowds and empty boxes are set aside") {
    const LabelFile file = coco_from(R"(
        {"image_id": "7", "category_id": 63.0, "segmentation": [[1, 2, 3, 4]], "bbox": [100, 100, 200.0, 1e2]},
        {"image_id": 7, "category_id": 1, "iscrowd": 1, "segmentation": {"size": [4, 4]}, "bbox": [0, 0, 50, 50]},
        {"image_id": 7, "category_id": 1, "bbox": [5, 5, 0, 3]}, {"image_id": 7, "category_id": 2, "bbox": [5, 5, 9, 9]})");
    check_only_label(file, 1, Box::from_edges(0.1F, 0.25F, 0.3F, 0.5F));
    CHECK((file.crowds.size() == 1 && file.empty == 1));
    CHECK(file.strangers == std::vector<std::string>{"dog"});
}

TEST_CASE("COCO's faults are named with their place") {
    const auto error = [](const char* text) { return test::error_of([&] { coco_from(text); }); };
    const auto problem = [](const char* text) { return coco_from(text).problems.at(0); };
    CHECK_MENTIONS(error(R"({"image_id": 8, "category_id": 1, "bbox": [1, 1, 5, 5]})"), "has image_id 8");
    CHECK_MENTIONS(error(R"({"image_id": 7, "category_id": 1, "bbox": [1, 1, 5]})"),
                   R"(number 1 of "annotations" needs "bbox")");
    CHECK_MENTIONS(error("\n{]"), "line 2");
    CHECK_MENTIONS(error("\"pi\xE9ton\""), "UTF-8");
    CHECK_MENTIONS(problem(R"({"image_id": 7, "category_id": 5, "bbox": [1, 1, 5, 5]})"), "has category_id 5");
    CHECK_MENTIONS(problem(R"({"image_id": 7, "category_id": 1, "bbox": [0.1, 0.1, 0.5, 0.5]})"), "in fractions");
}

TEST_CASE("label files are found in the usual layouts") {
    const std::pair<const char*, const char*> layouts[] = {
        {"obj/a.b.jpg", "obj/a.b.txt"},
        {"images/a.JPG", "labels/a.TXT"},
        {"images/train/a.png", "labels/train/a.txt"},
        {"images/JPEGImages/a.jpeg", "images/Annotations/a.txt"},
        {"train/images/a.png", "train/labels/a.txt"},
        {"obj/a.png", "obj/labels/a.txt"},
        {"obj/a.png", "obj/a.XML"},
        {"JPEGImages/a.jpg", "Annotations/a.xml"},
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
