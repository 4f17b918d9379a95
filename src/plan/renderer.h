#pragma once

namespace dusknet {

class Renderer {
public:
    virtual ~Renderer() = default;
};

}  // namespace dusknet
