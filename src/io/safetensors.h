// A safetensors file: the length of a JSON header, the header, and then the tensors that it lists.
#pragma once
#include <map>
#include <string>
#include <vector>

#include "core/mapped_file.h"

namespace dusknet {

class Safetensors {
public:
    // Fails unless the header's tensors fill the rest of the file exactly.
    explicit Safetensors(const Path& path);

    const std::vector<std::string>& names() const { return names_; }   // in the order of their data
    const std::vector<int64_t>* shape(const std::string& name) const;  // null if there is no such tensor

    // The values at one index of the first dimension. They must be F32, F16 or BF16, and finite.
    std::vector<float> row(const std::string& name, int64_t index) const;

private:
    struct Tensor {
        std::string type;
        std::vector<int64_t> shape;
        uint64_t begin, end;  // in data_
    };

    void read_header();
    void check_size(const std::string& name, const Tensor& tensor) const;
    void check_places();

    std::string path_;
    MappedFile file_;
    std::string_view data_;
    std::map<std::string, Tensor> tensors_;
    std::vector<std::string> names_;
};

}  // namespace dusknet
