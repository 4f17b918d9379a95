// Every .data key is also a flag.
#pragma once
#include "cli/command.h"
#include "dataset/data_file.h"

namespace dusknet::cli {

// The keys about the camera, for read_frame_settings(arguments.flags).
std::vector<Flag> frame_flags();

// All keys, frame_flags() among them, for read_data_file(path, arguments.flags).
std::vector<Flag> data_flags();

// Where a `depth` command saves its map in colour, with io/depth_picture.h.
std::vector<Flag> picture_flag();

// The file that a flag names for writing, if it is given. One of the command's inputs is an error.
std::optional<Path> output_flag(Arguments& arguments, std::string_view name);
Path required_output_flag(Arguments& arguments, std::string_view name);

// Fails if -out, -picture or -chart would replace the .data file or a file that it names.
void protect_data(Section& flags, const DataFile& data);

}  // namespace dusknet::cli
