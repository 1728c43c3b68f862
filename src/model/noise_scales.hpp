#pragma once

#include "model/plan.hpp"

namespace pushforward {

/// Sets Group::noise_scale for each kMapped group that is observed with one latent scale, if that
/// scale is settled before the group is.
///
/// What observations with noise σ say about x has a precision in proportion to 1 / σ². If σ may be
/// near 0, a map with a fixed precision would leave a funnel between the two.
void find_noise_scales(StoryPlan& plan);

}  // namespace pushforward
