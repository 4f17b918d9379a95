// Changing bytes at random mostly gives a syntax error, so half of the mutations keep the text well formed.
#include <algorithm>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "core/random.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace dusknet::fuzz {
namespace {

template <class List>
std::string pick(const List& list, Random& random) {
    return list[random.below(std::size(list))];
}

std::string edge_number(Random& random) {
    static constexpr const char* numbers[] = {"0",
                                              "1",
                                              "2",
                                              "3",
                                              "4",
                                              "8",
                                              "-1",
                                              "-2",
                                              "-3",
                                              "31",
                                              "32",
                                              "255",
                                              "256",
                                              "4096",
                                              "32768",
                                              "65535",
                                              "1048576",
                                              "1999999999",
                                              "2147483647",
                                              "2147483648",
                                              "4294967296",
                                              "0.5",
                                              "1e-38",
                                              "1e-45",
                                              "3e38",
                                              "-3e38",
                                              "1e300",
                                              "-2147483647",
                                              "18446744073709551615"};
    return pick(numbers, random);
}

// The names in the readers' sources, which run.sh gathers as a libFuzzer dictionary.
const std::vector<std::string>& words() {
    static const std::vector<std::string> all = [] {
        std::vector<std::string> found;
        std::ifstream file("words");
        for (std::string line; std::getline(file, line);) found.push_back(line.substr(1, line.size() - 2));
        return found;
    }();
    return all;
}

// Replaces the first run of these characters after `from`.
void replace_run(std::string& text, size_t from, const char* characters, const std::string& replacement) {
    const size_t inside = text.find_first_of(characters, from);
    if (inside == std::string::npos) return;
    const size_t start = text.find_last_not_of(characters, inside) + 1;
    text.replace(start, text.find_first_not_of(characters, inside) - start, replacement);
}

void edit(std::string& text, Random& random) {
    const auto place = [&] { return static_cast<size_t>(random.below(text.size())); };
    const auto line_start = [&] { return text.rfind('\n', place()) + 1; };
    const int kind = random.below(words().empty() ? 4 : 7);
    if (kind < 3) return replace_run(text, place(), "-.0123456789", edge_number(random));
    if (kind == 3) {
        const size_t first = line_start(), second = line_start();
        text.insert(line_start(),
                    text.substr(std::min(first, second), std::max(first, second) - std::min(first, second)));
    } else if (kind == 4) {
        replace_run(text, place(), "abcdefghijklmnopqrstuvwxyz_", pick(words(), random));
    } else {
        text.insert(line_start(), pick(words(), random) + "=" + edge_number(random) + "\n");
    }
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
    Random random(seed);
    if (size == 0 || random.below(2) == 0) return LLVMFuzzerMutate(data, size, most);
    std::string text(data, data + size);
    edit(text, random);
    return text.copy(reinterpret_cast<char*>(data), most);
}

}  // namespace dusknet::fuzz
