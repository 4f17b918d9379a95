// The text files of a data set. These readers look up the paths in them, and no target opens one.
#include <cctype>

#include "dataset/coco.h"
#include "dataset/labels.h"
#include "dataset/list.h"
#include "fuzz/target.h"

namespace dusknet::fuzz {
namespace {

// Whether every path in the text stays below the folder that it starts from: none can begin with / or ~/, or go up.
bool stays_inside(std::string_view text) {
    for (size_t at = text.find_first_of("/\\"); at != text.npos; at = text.find_first_of("/\\", at + 1))
        if (at == 0 || std::isalnum(static_cast<unsigned char>(text[at - 1])) == 0) return false;
    return text.find("..") == text.npos;
}

std::vector<std::string> data_seeds() {
    scratch_file("a.yml", "");
    scratch_file("train.txt", "");
    return {
        "classes= 2\ntrain = train.txt\nvalid=\"sets\\valid.txt\" # held out\nnames=a.names\nbackup=out/\neval=coco\n",
        "second=depth\r\ndepth_scale=5000\r\ndepth_format=sunrgbd\r\ncamera=[525, 525, 319.5, 239.5]\r\n"
        "gravity=0 1 0\r\ncamera_height=1.2\r\nmissing_labels=negative\r\n",
        "second=right\nbaseline=0.54\ndisparities=128\ncalibration=a.yml,b.yml\n"};
}

void read_data(std::string_view input) { read_data_file(scratch_file("fuzz.data", input)); }

std::vector<std::string> names_seeds() {
    return {"person\ntraffic light\n", "\xEF\xBB\xBF# classes\r\nv\xC3\xA9lo # with a rider\r\n\xE4\xBA\xBA\r\n"};
}

void read_names(std::string_view input) {
    require(read_class_names({.names = scratch_file("fuzz.names", input)}, 2).size() == 2);
}

std::vector<std::string> list_seeds() {
    for (const char* name : {"rgb/a.jpg", "rgb/b c.png", "rgb/1305031102.175304.png", "rgb/color_7.png", "depth/a.png",
                             "depth/1305031102.160407.png", "depth/7-depth.png", "depth/7_depth.npy",
                             "training/image_2/000001.png", "training/image_3/000001.png"})
        scratch_file(Path("set") / name, "");
    return {"rgb/a.jpg\nrgb/b c.png # no partner\nrgb/color_7.png\nrgb/1305031102.175304.png\n",
            "rgb/a.jpg depth/a.png\r\n\"rgb\\b c.png\",\"depth\\a.png\"\r\nrgb/a.jpg\tdepth/a.png\r\n",
            "# time name\n1305031102.160407 depth/1305031102.160407.png 1305031102.175304 rgb/1305031102.175304.png\n",
            "000001\n000002\n"};
}

void read_list(std::string_view input) {
    const SampleLayout layout{static_cast<SampleLayout::Need>(input.size() % 4),
                              static_cast<Second>(input.size() / 4 % 4), input.size() / 16 % 2 == 0};
    for (const ListEntry& entry : read_listing(scratch_file("set/list.txt", input), layout).entries)
        require(!entry.problem.empty() || !entry.files.first.empty());
}

std::vector<std::string> labels_seeds() {
    return {"0 0.5 0.5 0.25 0.5\n1 0.9 0.1 0.3 0.3 # over the edge\n", "1.0\t0,5\t0,5\t0,2\t0,2\r\n0,.5,.5,1e-1,.1\r\n",
            "Car 0.00 0 -1.58 587.01 173.33 614.12 200.12 1.65 1.67 3.64 -0.65 1.71 46.70 -1.59\n"
            "DontCare -1 -1 -10 503.89 169.71 590.61 190.13 -1 -1 -1 -1000 -1000 -1000 -10\n"};
}

std::vector<std::string> class_names() { return {"Car", "person"}; }
Frame::Size image_size() { return {1242, 375}; }

void check_labels(const LabelFile& file) {
    for (const std::vector<Label>& labels : {file.labels, file.difficult, file.crowds}) {
        for (const auto& [class_id, box] : labels) {
            require(class_id >= 0 && class_id < 2 && box.width * box.height > 0);
            require(box.left() > -1e-3F && box.top() > -1e-3F && box.right() < 1.001F && box.bottom() < 1.001F);
        }
    }
}

void read_label_text(std::string_view input) {
    const Path path = scratch_file("a.txt", input);
    try_each({[&] { check_labels(read_labels(path, class_names(), image_size)); }, [&] { read_kitti_objects(path); }});
}

std::vector<std::string> voc_seeds() {
    const std::string object =
        "<object><name>person</name><difficult>1</difficult>\n"
        "<bndbox><xmin>48</xmin><ymin>240.5</ymin><xmax>195</xmax><ymax>371</ymax></bndbox></object>\n";
    return {"<annotation>" + object + "</annotation>",
            "<?xml version=\"1.0\"?>\n<annotation><source><database>The VOC2007 Database</database></source>\n"
            "<size><width>353</width><height>500</height></size>\n" +
                object + "<object><name><![CDATA[a&b]]> <!-- c --></name></object></annotation>\n"};
}

void read_voc(std::string_view input) {
    check_labels(read_labels(scratch_file("a.xml", input), class_names(), image_size));
}

std::vector<std::string> coco_seeds() {
    return {R"({"images": [{"id": 1, "file_name": "a.jpg", "width": 640, "height": 480}, {"id": "b", "file_name": "b"}],
"categories": [{"id": 3, "name": "car"}, {"id": 4, "name": "bus"}], "annotations": [
{"image_id": 1, "category_id": 3, "bbox": [10, 20.5, 100, 50], "iscrowd": 1, "segmentation": [[1, 2]]},
{"image_id": "b", "category_id": 3.0, "bbox": ["10", 20, 100, 50], "ignore": false, "area": null}]})"};
}

void read_coco_set(std::string_view input) {
    const CocoSet set = read_coco(scratch_file("a.json", input));
    for (size_t i = 0; i < set.images.size(); ++i) check_labels(coco_labels(set, i, class_names(), image_size));
}

}  // namespace

std::vector<Target> data_set_targets() {
    return {{"data", data_seeds, read_data, stays_inside},
            {"names", names_seeds, read_names},
            {"list", list_seeds, read_list, stays_inside},
            {"labels", labels_seeds, read_label_text},
            {"voc", voc_seeds, read_voc},
            {"coco", coco_seeds, read_coco_set}};
}

}  // namespace dusknet::fuzz
