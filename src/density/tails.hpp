#pragma once

#include "pushforward/density/classifier.hpp"
#include "pushforward/density/domain.hpp"
#include "pushforward/density/start.hpp"

namespace pushforward {

/// Independent coordinates with Student's t of 2 degrees of freedom, or equally likely categories.
/// A trace of it in a mixture makes an outlier cost the log of its distance, not the square.
StartPointer fit_heavy_tails(const Domain& domain, const Examples& examples);

/// load_start's reader of the kind "tails".
StartPointer load_heavy_tails(const Archive& archive);

}  // namespace pushforward
