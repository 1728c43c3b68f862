#include <fmt/core.h>

#include "pushforward/numerics/error.hpp"
#include "pushforward/transport/affine.hpp"
#include "pushforward/transport/composed.hpp"
#include "pushforward/transport/map.hpp"
#include "pushforward/transport/margins.hpp"
#include "transport/linear.hpp"
#include "transport/triangular.hpp"

namespace pushforward {

MapPointer load_map(const Archive& archive) {
  const std::string& kind = archive.text("kind");
  if (kind == "affine") return load_affine_map(archive);
  if (kind == "composed") return load_composed_map(archive);
  if (kind == "margins") return MarginMap::load(archive);
  if (kind == "linear") return load_linear_map(archive);
  if (kind == "triangular") return load_triangular_map(archive);
  throw InputError(fmt::format("there is no transport map of the kind '{}'", kind));
}

}  // namespace pushforward
