// Darknet's commands and files, used as its users and their scripts use them.
#include <fmt/core.h>

#include <cmath>

#include "cli/seer.h"
#include "core/text.h"
#include "io/npy.h"
#include "support/cases.h"

namespace dusknet::test {
namespace {

namespace fs = std::filesystem;

std::string replaced(std::string text, std::string_view old, std::string_view with) {
    for (size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size()))
        text.replace(at, old.size(), with);
    return text;
}

TEST_CASE("switching: a list on standard input gives Darknet's prompts and JSON, to the letter") {
    const Seer seer("");
    seer.write("set/a.data", "train =\nvalid=\nnames=a.names\nbackup= \neval=");
    const Outcome outcome =
        seer.run("test", {"-out", "r.json", "-hier", ".5", "-iou_thresh", ".5", "-gpus", "0", "-dont_show"},
                 "set/rgb/1.png\nset/rgb/2.png\n");
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    const std::string prompt = "Enter Image Path:  Detection layer: 2 - type = 28 \n";
    CHECK(outcome.out.starts_with(prompt + "set/rgb/1.png: Predicted in "));
    CHECK_MENTIONS(outcome.out, "person: 60%\n" + prompt + "set/rgb/2.png: ");
    CHECK(outcome.out.ends_with("person: 60%\nEnter Image Path: "));
    const auto record = [](int frame) {
        return fmt::format(
            "{{\n \"frame_id\":{0}, \n \"filename\":\"set/rgb/{0}.png\", \n \"objects\": [ \n  {{\"class_id\":0, "
            "\"name\":\"person\", \"relative_coordinates\":{{\"center_x\":0.500000, \"center_y\":0.500000, "
            "\"width\":0.500000, \"height\":0.500000}}, \"confidence\":0.600000}}\n ] \n}}",
            frame);
    };
    CHECK(read_file(seer / "r.json") == "[\n" + record(1) + ", \n" + record(2) + "\n]");
}

TEST_CASE("switching: detect needs no .data file") {
    const Seer seer("");
    CHECK_MENTIONS(seer.shell("dusknet detect a.cfg a.weights set/rgb/1.png -nogpu").out, "\n0: 60%\n");
    CHECK_MENTIONS(seer.shell("dusknet detect a.cfg a.weights set/rgb/1.png -nogpu -names set/a.names").out,
                   "person: 60%");

    // With all weights 0, each of 80 classes scores 0.25.
    seer.write("a.cfg", replaced(replaced(read_file(seer / "a.cfg"), "classes=2", "classes=80"), "=7", "=85"));
    seer.write("a.weights", read_file(seer / "a.weights").substr(0, 20) + std::string(85 * 4 * sizeof(float), '\0'));
    CHECK_MENTIONS(seer.shell("dusknet detect a.cfg a.weights set/rgb/1.png -nogpu").out, "toothbrush: 25%");
}

TEST_CASE("switching: recall counts boxes by objectness, whatever their class") {
    const Seer seer;
    seer.write("set/labels/2.txt", "1 0.5 0.5 0.5 0.4");
    const Outcome outcome = seer.run("recall", {"-thresh", "0.7"});
    CHECK(outcome.status == 0);
    CHECK_MENTIONS(outcome.err,
                   "    0     1     1\tRPs/Img: 1.00\tIOU: 100.00%\tRecall:100.00%\n"
                   "    1     2     2\tRPs/Img: 1.00\tIOU: 90.00%\tRecall:100.00%\n"
                   "    2     2     3\tRPs/Img: 1.00\tIOU: 60.00%\tRecall:66.67%\n");
    CHECK_MENTIONS(seer.run("recall", {"-thresh", "0.8"}).err, "    2     0     3\tRPs/Img: 0.00");

    const std::string cfg = read_file(seer / "a.cfg"), first_line = "    0     1     1\tRPs/Img: 1.00";
    seer.write("a.cfg", replaced(replaced(cfg, "[yolo]", "[region]\nsoftmax=1\nnum=1"), "16,16", ".5,.5"));
    CHECK_MENTIONS(seer.run("recall", {"-thresh", "0.7"}).err, first_line);
    seer.write("a.cfg", replaced(replaced(cfg, "[yolo]", "[yolo]\nnew_coords=1"), "activation=linear", ""));
    CHECK_MENTIONS(seer.run("recall", {"-thresh", "0.7"}).err, first_line);
    CHECK_MENTIONS(seer.run("recall", {"-thresh", "0.8"}).err, "RPs/Img: 0.00");
}

TEST_CASE("switching: calc_anchors finds the clusters, and writes Darknet's files") {
    const Seer seer;
    seer.write("set/labels/1.txt", "0 .5 .5 .08 .2\n0 .5 .5 .125 .2\n1 .5 .5 .5 .5");
    seer.write("set/labels/2.txt", "0 .5 .5 .1 .2");
    seer.write("set/labels/3.txt", "");
    const std::string command = "dusknet detector calc_anchors set/a.data -train set/valid.txt -show -num_of_clusters ";
    const Outcome outcome = seer.shell(command + "2 -width 400 -height 200");
    CHECK_MENTIONS(outcome.out,
                   " avg IoU = 90.00 % \n\nSaving anchors to the file: anchors.txt \nanchors =  40, 40, 200,100\n");
    CHECK(read_file(seer / "anchors.txt") == " 40, 40, 200,100");
    CHECK(read_file(seer / "counters_per_class.txt") == "counters_per_class = 3, 1");
    CHECK_MENTIONS(seer.shell(command + "2 -width 13 -height 13").out, "anchors = 1.3000,2.6000, 6.5000,6.5000");
    CHECK_MENTIONS(seer.shell(command + "5 -width 13 -height 13").err, "4 boxes are too few for 5 anchors");
    CHECK_MENTIONS(seer.shell(command + "2").err, "-width 416 -height 416");
}

TEST_CASE("switching: -save_labels writes where Darknet does, and keeps labels that are there") {
    const Seer seer("");
    const std::string line = "0 0.5000 0.5000 0.5000 0.5000\n", own = read_file(seer / "set/labels/3.txt");
    fs::remove(seer / "set/labels/1.txt");
    const Outcome outcome = seer.run("test", {"-save_labels"}, "set/rgb/3.png\nset/rgb/1.png");
    CHECK(outcome.status == 1);
    CHECK_MENTIONS(outcome.err, "3.txt: already labels set/rgb/3.png, and is kept");
    CHECK(read_file(seer / "set/labels/3.txt") == own);
    CHECK(read_file(seer / "set/rgb/1.txt") == line);
    CHECK(seer.run("test", {"set/rgb/1.png", "-save_labels"}).status == 0);
    CHECK(seer.run("test", {"set/rgb/3.png", "-save_labels", "-overwrite_labels"}).status == 0);
    CHECK(read_file(seer / "set/labels/3.txt") == line);

    prepare_folder(seer / "voc/JPEGImages");
    fs::copy(seer / "set/rgb/1.png", seer / "voc/JPEGImages/a.png");
    CHECK(seer.run("test", {"voc/JPEGImages/a.png", "-save_labels"}).status == 0);
    CHECK(read_file(seer / "voc/labels/a.txt") == line);
}

std::string voc_file(const std::string& name, int difficult, int height = 60) {
    return fmt::format(
        "<annotation><size><width>80</width><height>{}</height></size><object><name>{}</name><difficult>{}</difficult>"
        "<bndbox><xmin>20</xmin><ymin>15</ymin><xmax>60</xmax><ymax>45</ymax></bndbox></object></annotation>",
        height, name, difficult);
}

TEST_CASE("switching: VOC as it is downloaded, where a difficult box is neither hit nor missed") {
    const Seer seer;
    fs::remove_all(seer / "set/labels");
    fs::rename(seer / "set/rgb", seer / "set/JPEGImages");
    seer.write("set/ImageSets/Main/val.txt", "1\n2\n3\n");
    seer.write("set/Annotations/1.xml", voc_file("person", 0));
    seer.write("set/Annotations/2.xml", voc_file("person", 1));
    seer.write("set/Annotations/3.xml", voc_file("preson", 0));
    std::vector<std::string> flags{"-valid", "set/ImageSets/Main/val.txt"};
    CHECK_MENTIONS(seer.run("map", flags).err,
                   R"("preson": 1 in all, first in set/JPEGImages/3.png; did you mean "person"?)");

    flags.insert(flags.end(), {"-other_classes", "ignore"});
    const Outcome outcome = seer.run("map", flags);
    CHECK_MENTIONS(outcome.err, "1 boxes; besides, 1 difficult; left out, since the names file lacks them: 1 preson");
    CHECK_MENTIONS(outcome.out, "TP = 1, FP = 1, FN = 0");

    seer.write("set/Annotations/1.xml", voc_file("person", 0, 100));
    CHECK_MENTIONS(seer.run("map", flags).err, "1.png: is 80x60, but its labels are for 80x100");
}

TEST_CASE("switching: an accent is the same in either Unicode form, in a class and in a path") {
    const Seer seer("");
    const std::string whole = "pi\u00E9ton", parted = "pie\u0301ton";
    fs::remove_all(seer / "set/labels");
    seer.write("set/a.names", "Pi\u00C9ton\nother\n");
    fs::rename(seer / "set/rgb/1.png", seer / ("set/rgb/1" + parted + ".png"));
    fs::rename(seer / "set/rgb/2.png", seer / ("set/rgb/2" + whole + ".png"));
    seer.write("set/rgb/1" + parted + ".xml", voc_file(parted, 0));
    seer.write("set/rgb/2" + whole + ".xml", voc_file(whole, 0));
    seer.write("set/valid.txt", fmt::format("rgb/1{}.png\nrgb/2{}.png\n", whole, parted));
    const Outcome outcome = seer.run("map", {});
    CHECK_MENTIONS(outcome.out + outcome.err, "TP = 2, FP = 0, FN = 0");

    // As a classifier, the model's first class has the logit 0, and its second ln 3.
    seer.write("a.cfg", cfg_text("[net] width=8 height=8 [avgpool] [conv] filters=2 activation=linear [softmax]"));
    const std::string old = read_file(seer / "a.weights");
    seer.write("a.weights", old.substr(0, 20) + old.substr(32, 8) + std::string(6 * sizeof(float), '\0'));
    seer.write("set/a.data", "labels=a.names\nvalid=valid.txt\n");
    for (const std::string& label : {whole, parted}) {
        seer.write("set/a.names", "other\n" + label);
        CHECK_MENTIONS(seer.shell("dusknet classifier valid set/a.data a.cfg a.weights -nogpu -threads 1").out,
                       "1: top 1: 1.000000");
    }
}

TEST_CASE("switching: COCO's JSON is a list with labels, whose crowds forgive and whose ids the results keep") {
    const Seer seer("");
    fs::rename(seer / "set/rgb", seer / "set/val2017");
    seer.write("set/a.data", "names=a.names\nvalid=annotations/instances_val2017.json");
    seer.write("set/annotations/instances_val2017.json", R"({"categories": [{"id": 9, "name": "person"}],
        "images": [{"id": 40, "file_name": "1.png"}, {"id": 50, "file_name": "2.png"}, {"id": 60, "file_name": "3.png"}],
        "annotations": [{"image_id": 40, "category_id": 9, "bbox": [20, 15, 40, 30]},
                        {"image_id": 50, "category_id": 9, "bbox": [0, 0, 45, 60], "iscrowd": 1},
                        {"image_id": 60, "category_id": 9, "bbox": [0, 0, 35, 60], "iscrowd": 1}]})");
    CHECK_MENTIONS(seer.run("map", {}).out, "TP = 1, FP = 1, FN = 0");
    CHECK(seer.run("valid", {"-out", "mine"}).status == 0);
    CHECK_MENTIONS(read_file(seer / "results/mine.json"), R"({"image_id":50, "category_id":9, "bbox":[20.0)");
}

TEST_CASE("switching: every text file gives the same result however it was saved, or says that it is UTF-16") {
    const Seer seer;
    const std::string clean = seer.run("map", {}).out;
    REQUIRE(!clean.empty());
    fs::rename(seer / "set/rgb/1.png", seer / "set/rgb/1.PNG");
    fs::rename(seer / "set/labels/1.txt", seer / "set/labels/1.TXT");
    seer.write("set/valid.txt", replaced(read_file(seer / "set/valid.txt"), "1.png", "1.PNG"));
    for (const char* name : {"a.cfg", "set/a.data", "set/a.names", "set/valid.txt", "set/labels/1.TXT"}) {
        CAPTURE(name);
        const std::string text = read_file(seer / name);
        std::string wide = "\xFF\xFE";
        for (const char letter : text) wide += {letter, '\0'};
        seer.write(name, wide);
        CHECK_MENTIONS(seer.run("map", {}).err, Path(name).filename().string() + ": is UTF-16");

        std::string messy = "\xEF\xBB\xBF";
        for (const Line& line : split_lines(text, name))
            messy += "\t" + replaced(replaced(line.text, " ", "\t"), "=", "\t= ") + " # a note \r\n\r\n";
        seer.write(name, messy);
    }
    CHECK(seer.run("map", {}).out == clean);
    seer.write("set/a.data", "valid=donn\xE9s.txt");
    CHECK_MENTIONS(seer.run("map", {}).err, "a.data:1: valid= names no file, and is not UTF-8");
}

TEST_CASE("switching: a cfg set up for training detects the same boxes") {
    const Seer seer("batch=64 subdivisions=16");
    CHECK(seer.run("test", {"set/valid.txt", "-out", "r.json"}).status == 0);
    const Seer plain("");
    plain.run("test", {"set/valid.txt", "-out", "r.json"});
    CHECK(read_file(seer / "r.json") == read_file(plain / "r.json"));
}

TEST_CASE("switching: NaN and infinity in a depth file reach neither the score nor the distance") {
    const Seer seer("[input] source=depth");
    NpyArray depth{{60, 80}, std::vector<float>(60 * 80, 1500)};
    for (size_t i = 0; i < depth.values.size(); i += 7) depth.values[i] = i % 3 == 0 ? NAN : i % 3 == 1 ? INFINITY : 0;
    write_npy(seer / "depth.npy", depth);
    CHECK_MENTIONS(seer.run("test", {"set/rgb/1.png", "depth.npy"}).out, "person: 60%\tdistance: 1.50 m");
}

TEST_CASE("switching: bad weights give no boxes and no picture") {
    const Seer seer;
    const std::string whole = read_file(seer / "a.weights");
    for (const std::string& bytes : {whole.substr(0, whole.size() / 2), std::string(), whole + "more"}) {
        seer.write("a.weights", bytes);
        const Outcome outcome = seer.run("test", {"set/rgb/1.png"});
        CHECK((outcome.status == 1 && outcome.out.empty() && !fs::exists(seer / "predictions.jpg")));
        CHECK_MENTIONS(outcome.err, "error: a.weights: ");
    }
}

}  // namespace
}  // namespace dusknet::test
