// Opens a list of a .data file as a DataSet, and checks all of it.
#pragma once
#include <span>
#include <string>

#include "dataset/frame_reader.h"

namespace dusknet {

class SampleCache;

enum class Split : uint8_t { train, valid, difficult };

// Fails if the .data file names none.
const Path& list_of(const DataFile& data, Split split);

// Check::labels leaves the images undecoded, for a caller that is about to read each of them anyway.
// Check::everything looks for misalignment in a few runs of pairs, and Check::thorough in all of them.
enum class Check : uint8_t { everything, labels, thorough };

constexpr size_t most_listed_problems = 40;

// Throws one Error that lists the problems of the whole list. Otherwise prints a summary line, and any pairs that look
// misaligned, on standard error.
// `names` comes from read_class_names(). The data set keeps a copy of the reader. The frames that the check
// reads are offered to the cache, so that training need not read them again.
DataSet open_data_set(const DataFile& data, Split split, const FrameReader& reader, std::span<const std::string> names,
                      Check check = Check::everything, SampleCache* cache = nullptr);

void print_warnings(std::span<const std::string> warnings);

// Throws, unless there are no problems.
void reject_problems(std::string_view subject, std::span<const std::string> problems);

}  // namespace dusknet
