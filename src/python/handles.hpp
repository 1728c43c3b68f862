#pragma once

#include <memory>

#include "pushforward/target/target.hpp"

namespace pushforward {

/// What Python holds of a Target, whose own type is hidden.
struct TargetHandle {
  std::shared_ptr<const Target> target;
};

}  // namespace pushforward
