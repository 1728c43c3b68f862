#pragma once

#include "pushforward/target/target.hpp"

namespace pushforward {

/// The starts of a bare log density, in its present coordinates. Other targets have none.
Batch starts_of(const Target& target);

}  // namespace pushforward
