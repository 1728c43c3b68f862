#pragma once

#include "pushforward/algebra/measure.hpp"
#include "pushforward/density/density.hpp"

// Between learned densities and the algebra of measures.
namespace pushforward {

/// The measure of density_source.
Measure density_measure(const Density& density);

/// A measure as the start of boosting. Throws InputError unless it is continuous, has a density,
/// and draws one scalar or one vector.
StartPointer measure_start(const Measure& measure);

}  // namespace pushforward
