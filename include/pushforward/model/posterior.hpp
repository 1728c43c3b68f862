#pragma once

#include <memory>

#include "pushforward/target/target.hpp"

namespace pushforward {

struct Story;

/// The story conditioned on its observations, as a density on unconstrained coordinates.
/// Throws InputError, naming the line, the element and the value, for data outside its support and
/// for constant arguments that a distribution does not allow.
std::shared_ptr<const Target> posterior(const Story& story);

}  // namespace pushforward
