#pragma once

#include <vector>

#include "pushforward/transport/map.hpp"

namespace pushforward {

/// The map that applies `layers` in turn, the first one to x. Throws InputError if there are none,
/// or if their dimensions differ.
MapPointer compose(const std::vector<MapPointer>& layers);

/// load_map's reader of the kind "composed".
MapPointer load_composed_map(const Archive& archive);

}  // namespace pushforward
