#define PUSHFORWARD_SIMD_FILE "transport/mixture_kernels.cpp"
#include "numerics/simd.hpp"

#include <limits>
#include <vector>

#include "numerics/math-inl.hpp"
#include "transport/mixture_kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {
namespace {

/// A term this far below the largest is lost in rounding.
constexpr double kNegligibleTerm = -37;
/// A point with a smaller log responsibility than this does not move a component.
constexpr double kNegligibleShare = -12;

HWY_INLINE double total_of(const Pack& a) {
  const Lanes lanes = to_lanes(a);
  return ((lanes[0] + lanes[4]) + (lanes[1] + lanes[5])) +
         ((lanes[2] + lanes[6]) + (lanes[3] + lanes[7]));
}

/// |L⁻¹ (x - mean)|², two rows of L⁻¹ at a time so that they share their loads.
HWY_INLINE Pack squared_distance(const double* mean, std::span<const Lanes> point, Lanes* centred) {
  const std::size_t d = point.size();
  for (std::size_t j = 0; j < d; ++j) store(Pack(point[j]) - mean[j], centred[j]);
  const double* row = mean + d;
  Pack total = 0.0;
  if (d % 2 == 1) {
    const Pack first = Pack(centred[0]) * *row++;
    total = first * first;
  }
  for (std::size_t i = d % 2; i < d; i += 2) {
    const double* next = row + i + 1;
    Pack upper = 0.0;
    Pack lower = Pack(centred[i + 1]) * next[i + 1];
    for (std::size_t j = 0; j <= i; ++j) {
      const Pack x = centred[j];
      upper = fma(row[j], x, upper);
      lower = fma(next[j], x, lower);
    }
    total += fma(upper, upper, lower * lower);
    row = next + i + 2;
  }
  return total;
}

/// Σ a[b] × points[b][column] for kCount consecutive columns, over the listed blocks.
template <std::size_t kCount>
HWY_INLINE void add_products(const Lanes* a, std::span<const Lanes* const> blocks,
                             std::size_t column, double* sums) {
  Pack totals[kCount];
  _Pragma("GCC unroll 4") for (Pack& total : totals) total = 0.0;
  for (std::size_t b = 0; b < blocks.size(); ++b) {
    const Pack factor = a[b];
    _Pragma("GCC unroll 4") for (std::size_t c = 0; c < kCount; ++c) {
      totals[c] = fma(factor, blocks[b][column + c], totals[c]);
    }
  }
  _Pragma("GCC unroll 4") for (std::size_t c = 0; c < kCount; ++c) {
    sums[column + c] += total_of(totals[c]);
  }
}

HWY_INLINE void add_row(const Lanes* a, std::span<const Lanes* const> blocks, std::size_t columns,
                        double* sums) {
  std::size_t column = 0;
  for (; column + 4 <= columns; column += 4) add_products<4>(a, blocks, column, sums);
  for (; column + 2 <= columns; column += 2) add_products<2>(a, blocks, column, sums);
  if (column < columns) add_products<1>(a, blocks, column, sums);
}

}  // namespace

void mixture_log_terms(std::span<const double> packed, std::span<const Lanes> point,
                       std::span<Lanes> terms, std::span<Lanes> scratch, Lanes& log_density) {
  constexpr double kLowest = std::numeric_limits<double>::lowest();
  const std::size_t stride = packed_component_size(point.size());
  Pack largest = kLowest;
  for (std::size_t k = 0; k < terms.size(); ++k) {
    const double* component = &packed[k * stride];
    const Pack term = fnma(0.5, squared_distance(component + 1, point, scratch.data()), *component);
    largest = select(term > largest, term, largest);
    store(term, terms[k]);
  }
  Pack sum = 0.0;
  for (const Lanes& term : terms) {
    const Pack gap = Pack(term) - largest;
    const Mask negligible = gap < kNegligibleTerm;
    if (!all(negligible)) sum += select(negligible, 0.0, exp(select(negligible, 0.0, gap)));
  }
  store(largest + log(sum), log_density);
}

void add_mixture_moments(std::span<const Lanes> points, std::span<const Lanes> weights,
                         std::span<const Lanes> terms, std::span<const Lanes> log_densities,
                         std::span<double> moments) {
  const std::size_t d = points.size() / weights.size();
  const std::size_t components = terms.size() / weights.size();
  std::vector<Lanes> shares(weights.size());
  std::vector<Lanes> scaled(weights.size());
  std::vector<const Lanes*> blocks;
  for (std::size_t k = 0; k < components; ++k) {
    blocks.clear();
    Pack mass = 0.0;
    for (std::size_t b = 0; b < weights.size(); ++b) {
      const Pack gap = Pack(terms[b * components + k]) - log_densities[b];
      const Mask counts = gap > kNegligibleShare;
      if (!any(counts)) continue;
      const Pack share = select(counts, exp(select(counts, gap, 0.0)) * weights[b], 0.0);
      mass += share;
      store(share, shares[blocks.size()]);
      blocks.push_back(&points[b * d]);
    }
    if (blocks.empty()) continue;
    double* sums = &moments[k * packed_component_size(d)];
    *sums++ += total_of(mass);
    add_row(shares.data(), blocks, d, sums);
    sums += d;
    for (std::size_t i = 0; i < d; sums += ++i) {
      for (std::size_t b = 0; b < blocks.size(); ++b) {
        store(Pack(shares[b]) * blocks[b][i], scaled[b]);
      }
      add_row(scaled.data(), blocks, i + 1, sums);
    }
  }
}

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward {

HWY_EXPORT(mixture_log_terms);
HWY_EXPORT(add_mixture_moments);

Lanes mixture_log_terms(std::span<const double> packed, std::span<const Lanes> point,
                        std::span<Lanes> terms, std::span<Lanes> scratch) {
  Lanes log_density;
  HWY_DYNAMIC_DISPATCH(mixture_log_terms)(packed, point, terms, scratch, log_density);
  return log_density;
}

void add_mixture_moments(std::span<const Lanes> points, std::span<const Lanes> weights,
                         std::span<const Lanes> terms, std::span<const Lanes> log_densities,
                         std::span<double> moments) {
  HWY_DYNAMIC_DISPATCH(add_mixture_moments)(points, weights, terms, log_densities, moments);
}

}  // namespace pushforward
#endif
