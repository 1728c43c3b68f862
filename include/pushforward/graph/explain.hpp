#pragma once

#include <string>

#include "pushforward/graph/passes.hpp"

namespace pushforward {

/// Why the first Routine under `expression` that fails at a point does so, such as "the ODE is too
/// stiff ..."; empty if none does. `point` binds the inputs and the noise to constants.
std::string explain_failure(const Expr& expression, Substitution& point);
/// The same for one call, if its arguments are constants.
std::string explain_failure(const Routine& routine, std::span<const Expr> arguments);

}  // namespace pushforward
