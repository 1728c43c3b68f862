#pragma once

#include <vector>

#include "model/plan.hpp"

namespace pushforward {

/// The plan of a posterior. What the data gives is kGiven or kSolved. Latent draws that nothing
/// observed depends on are kDrawn: that is exact, and costs the sampler nothing. A `param` of that
/// kind is kDrawn too, for the caller to refuse.
StoryPlan condition(Story story, const std::vector<bool>& unsummable = {});

}  // namespace pushforward
