#pragma once

#include <string>
#include <vector>

#include "model/plan.hpp"

namespace pushforward {

/// For each quantity, whether a likelihood is a function of it. The other unknowns are latent, and
/// the likelihood is an integral over them. docs/optimization.md gives the rules, which a list of
/// `names` replaces. Throws InputError for a name that is not a continuous unknown.
std::vector<bool> likelihood_parameters(const StoryPlan& plan,
                                        const std::vector<std::string>& names);

}  // namespace pushforward
