#pragma once

#include <cstddef>

#include "transport/map_mixture.hpp"

namespace pushforward {

/// Adds a Gaussian around each group of draws at which the density is far above the mixture's, up
/// to `max_components`. Such draws are how a light or narrow mode first shows, long before it
/// could win a component on held-out draws. It needs weights and log densities.
MapMixture adopt_orphans(MapMixture mixture, const TrainingSet& training,
                         std::size_t max_components);

}  // namespace pushforward
