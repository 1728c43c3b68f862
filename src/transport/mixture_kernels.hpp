#pragma once

#include <cstddef>
#include <span>

#include "pushforward/numerics/lanes.hpp"

namespace pushforward {

/// Numbers per component in packed parameters, and in packed moments: one, then one per coordinate,
/// then a lower triangle by rows.
constexpr std::size_t packed_component_size(std::size_t dimension) {
  return 1 + dimension + dimension * (dimension + 1) / 2;
}

/// GaussianMixture::log_terms.
Lanes mixture_log_terms(std::span<const double> packed, std::span<const Lanes> point,
                        std::span<Lanes> terms, std::span<Lanes> scratch);

/// Adds Σ r, Σ r x and Σ r x xᵀ over some blocks of points to each component's `moments`, where
/// r = weight × exp(term - log density). `terms` holds each block's log_terms in turn.
void add_mixture_moments(std::span<const Lanes> points, std::span<const Lanes> weights,
                         std::span<const Lanes> terms, std::span<const Lanes> log_densities,
                         std::span<double> moments);

}  // namespace pushforward
