#pragma once

#include <functional>
#include <map>
#include <string>

#include "pushforward/numerics/array.hpp"

namespace pushforward {

/// A model's inputs and observations by name. NaN marks a missing value.
using Data = std::map<std::string, Array, std::less<>>;

}  // namespace pushforward
