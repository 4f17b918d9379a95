#include "layers/sections.h"

namespace dusknet::layers {

Nonlinearity read_activation(Section& section, Builder& net, Activation fallback) {
    const auto rectifier = [](float slope) { return Nonlinearity{{Curve::rectifier, slope}}; };
    const auto rare = [](RareCurve curve) { return Nonlinearity{{}, curve}; };
    return section.choice<Nonlinearity>("activation", {fallback},
                                        {{"linear", {}},
                                         {"leaky", rectifier(net.model().leaky_slope)},
                                         {"relu", rectifier(0)},
                                         {"relie", rectifier(0.01F)},
                                         {"logistic", {{Curve::logistic}}},
                                         {"swish", {{Curve::swish}}},
                                         {"mish", {{Curve::mish}}},
                                         {"relu6", rare(RareCurve::relu6)},
                                         {"hard_mish", rare(RareCurve::hard_mish)},
                                         {"gelu", rare(RareCurve::gelu)},
                                         {"elu", rare(RareCurve::elu)},
                                         {"selu", rare(RareCurve::selu)},
                                         {"tanh", rare(RareCurve::tanh)},
                                         {"loggy", rare(RareCurve::loggy)},
                                         {"ramp", rare(RareCurve::ramp)},
                                         {"hardtan", rare(RareCurve::hardtan)},
                                         {"lhtan", rare(RareCurve::lhtan)},
                                         {"plse", rare(RareCurve::plse)},
                                         {"stair", rare(RareCurve::stair)}});
}

}  // namespace dusknet::layers
