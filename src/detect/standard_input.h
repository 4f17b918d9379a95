#pragma once
#include <deque>

#include "core/text.h"
#include "detect/run_list.h"

namespace dusknet {

// A list on standard input, whether it is a file, a pipe that is fed line by line, or a person typing.
class StandardInput : public SampleSource {
public:
    // Relative paths are looked for from the working directory, the list's own folder if it has one, and `folder`.
    StandardInput(SampleLayout layout, const Path& folder);

    std::vector<ListEntry> take(size_t most) override;
    bool wait() override;

    // How many lines have arrived, looking no further than `most`.
    size_t waiting(size_t most);

private:
    void read_some();

    ListParser parser_;
    std::deque<Line> lines_;
    std::string unfinished_;  // what follows the last line break
    int lines_before_ = 0;
    bool ended_ = false;
};

}  // namespace dusknet
