#include "io/weights.h"

#include <cstring>
#include <numeric>

#include "io/npy.h"
#include "support/cases.h"
#include "support/harness.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

// 8 + 16 floats in layer 0, none in layer 1, and 1 + 2 in layer 2.
Graph small_graph() {
    return model_of(
               "[net] width=4 height=4 channels=2 [conv] filters=2 size=2 batch_normalize=1 [maxpool] [conv] name=last")
        .graph;
}

std::string file_of(std::vector<int32_t> header, int floats, int odd_place = 0, float odd_value = 0) {
    std::vector<float> values(floats);
    std::iota(values.begin(), values.end(), 0);
    if (odd_place > 0) values[odd_place] = odd_value;
    return std::string(reinterpret_cast<char*>(header.data()), 4 * header.size()) +
           std::string(reinterpret_cast<char*>(values.data()), 4 * values.size());
}

std::string npy_of(const std::string& header, const std::string& data) {
    return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

}  // namespace

TEST_CASE("weights are read in Darknet's order with either header, and written back the same") {
    const Scratch folder;
    const Graph graph = small_graph();
    const WeightsFile file = read_partial_weights(folder.write("new", file_of({0, 2, 5, 7, 1}, 27)), graph);
    CHECK(file.seen == 7 + (int64_t{1} << 32));
    CHECK(file.layers == 3);
    const auto value = [&](int parameter, int i) { return file.values[graph.parameters[parameter].offset + i]; };
    CHECK((value(0, 1) == 1 && value(1, 0) == 2 && value(2, 0) == 4 && value(3, 0) == 6));
    CHECK((value(4, 0) == 8 && value(4, 1) == 12 && value(4, 2) == 9 && value(4, 8) == 16));

    const WeightsFile old = read_partial_weights(folder.write("old", file_of({0, 1, 0, 9}, 27)), graph);
    CHECK(old.seen == 9);
    CHECK(old.values == file.values);

    AtomicFile copy(folder / "copy");
    write_weights(copy, graph, file.values, file.seen);
    copy.commit();
    CHECK(read_file(folder / "copy") == read_file(folder / "new"));
}

TEST_CASE("weights that do not fit are refused, with the layer") {
    const Scratch folder;
    const Graph graph = small_graph();
    const auto error = [&](const std::string& bytes) {
        return error_of([&] { read_weights(folder.write("w", bytes), graph); });
    };
    const std::vector<int32_t> header = {0, 2, 0, 0, 0};
    CHECK_MENTIONS(
        error(file_of(header, 26)),
        "ends inside layer 2 ([convolutional] \"last\", test.cfg:10), which needs 12 bytes where 8 are left");
    CHECK_MENTIONS(error(file_of(header, 28)), "4 more than this cfg holds");
    CHECK_MENTIONS(error(file_of(header, 24)), "ends before layer 2");
    CHECK(read_partial_weights(folder / "w", graph).layers == 2);
    CHECK_MENTIONS(error(""), "holds no weights");
    CHECK_MENTIONS(error("<!DOCTYPE html><html>Not found</html>"), "is not a Darknet weights file");
    CHECK_MENTIONS(error(file_of(header, 27, 25, NAN)),
                   "layer 2 ([convolutional] \"last\", test.cfg:10) holds NaN or infinity");
    CHECK_MENTIONS(error(file_of(header, 27, 9, INFINITY)), "layer 0");
    CHECK_MENTIONS(error(file_of(header, 27, 6, -0.5F)), "negative variance");
    CHECK(error(file_of(header, 27, 6, -7e-44F)) == "no error");
    CHECK_MENTIONS(error_of([&] { read_weights(folder / "none", graph); }), "No such file");
}

TEST_CASE("a save that is not committed leaves the old file whole") {
    const Scratch folder;
    const Path path = folder.write("a", "old");
    AtomicFile(path).write("new");
    CHECK(read_file(path) == "old");
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("npy files are read in any order and number type") {
    const NpyArray turned = parse_npy(npy_of("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
                                             std::string("\0\1\0\4\0\2\0\5\0\3\xff\xfa", 12)),
                                      "a");
    CHECK(turned.shape == std::vector<int64_t>{2, 3});
    CHECK(turned.values == std::vector<float>{1, 2, 3, 4, 5, -6});
    CHECK((turned.is_integer && turned.bits == 16));
    CHECK(parse_npy(npy_of("{'descr': '<f2', 'fortran_order': False, 'shape': (1,), }", std::string("\0\x3e", 2)), "a")
              .values[0] == 1.5F);

    const Scratch folder;
    write_npy(folder / "a.npy", turned);
    CHECK(read_npy(folder / "a.npy").values == turned.values);
    const std::string bytes = read_file(folder / "a.npy");
    CHECK_MENTIONS(error_of([&] { parse_npy(bytes.substr(0, bytes.size() - 1), "a"); }), "truncated");
    CHECK_MENTIONS(error_of([&] { parse_npy(npy_of("{'descr': '|O', 'shape': ()}", ""), "a"); }), "not plain numbers");
    std::string axes;
    for (int i = 0; i < 65; ++i) axes += "1,";
    CHECK_MENTIONS(error_of([&] { parse_npy(npy_of("{'descr': '|u1', 'shape': (" + axes + ")}", "a"), "a"); }),
                   "damaged shape");
    CHECK_MENTIONS(error_of([&] { parse_npy("PK an .npz archive", "a"); }), "is not a .npy file");
}
