#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pushforward/target/target.hpp"

namespace pushforward {

/// What is maximised: the posterior density, or the likelihood.
enum class Criterion : std::uint8_t { kMap, kMle };
inline constexpr std::array<std::string_view, 2> kCriterionNames{"map", "mle"};

/// A function to maximise.
struct Landscape {
  /// Its log density is the objective as a function of the user's variables: the coordinates only
  /// index those, and add no Jacobian. It reports the most probable discrete states. Its prior, if
  /// it has one, serves only for starts.
  std::shared_ptr<const Target> target;
  /// The same, but it reports a draw of the discrete states. Null if there are none.
  std::shared_ptr<const Target> with_drawn_states;
  /// Coordinates to integrate over, in increasing order. These do have their Jacobian.
  std::vector<std::size_t> latents;
  /// The objective in words.
  std::string description;
  std::vector<std::string> notes;
};

/// Of a black box. A bare density is maximised as it is. Throws InputError for any other target,
/// whose Jacobian cannot be told from its density.
Landscape landscape(const Target& black_box, Criterion criterion);

}  // namespace pushforward
