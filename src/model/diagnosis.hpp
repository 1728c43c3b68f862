#pragma once

#include <string>

#include "model/joint_density.hpp"

namespace pushforward {

/// Why the density is zero or NaN, or its gradient is not finite: the line, the element and the
/// values. `point` binds the coordinates' inputs to constants.
std::string diagnose(const Conditioned& posterior, Substitution point);

}  // namespace pushforward
