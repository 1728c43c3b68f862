#pragma once

#include <memory>
#include <vector>

#include "pushforward/distributions/distribution.hpp"

namespace pushforward {

/// Every form of every built-in family.
std::vector<std::shared_ptr<const Family>> all_families();

}  // namespace pushforward
