#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>

#include "pushforward/mcmc/chains.hpp"

namespace pushforward {

template <class Kind>
bool holds(std::span<const Kernel> kernels) {
  const auto is_kind = [](const Kernel& kernel) { return std::holds_alternative<Kind>(kernel); };
  return std::any_of(kernels.begin(), kernels.end(), is_kind);
}

/// The most evaluations that one transition of one chain can take.
std::size_t most_evaluations(std::span<const Kernel> kernels);

/// For the user, such as "NUTS (step size 0.71)".
std::string describe(std::span<const Kernel> kernels);

/// Throws InputError, naming the setting, unless chains of this kind can run the leg.
void check_leg(const Leg& leg, std::size_t dimension, std::size_t chains, bool with_gradients);

}  // namespace pushforward
