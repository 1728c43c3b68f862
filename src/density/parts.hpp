#pragma once

#include "density/missing.hpp"
#include "density/schema.hpp"
#include "pushforward/density/density.hpp"

namespace pushforward {

struct Density::Parts {
  Schema schema;
  Boosted boosted;
  Guide guide;
  DensityRecord record;
};

}  // namespace pushforward
