#define PUSHFORWARD_SIMD_FILE "transport/triangular_kernels.cpp"
#include "numerics/simd.hpp"

#include "numerics/math-inl.hpp"
#include "transport/triangular.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::triangular::HWY_NAMESPACE {

using namespace pushforward::HWY_NAMESPACE;

// How far a capped value goes on beyond its range.
constexpr double kReach = 2;
// A log scale is capped too: no row stretches or shrinks by more than exp(12 + kReach).
constexpr double kLogScaleRange = 12;
constexpr double kFirstKnot = -3;

// What a pass over the rows leaves in each one's scratch space.
enum Slot : std::uint8_t {
  kBasis = 0,
  kAdjoint = kBases,  // The derivative in each basis, summed over later rows.
  kCappedSlope = 2 * kBases,
  kSigmoidSlope,
  kScale,
  kLogScaleSlope,
  kResidual,  // (z - location) / scale.
  kShapeSlope,
  kShapeBend,  // h'' / h'.
};
static_assert(kShapeBend + 1 == kScratchPerRow);

struct Sloped {
  Pack value;
  Pack slope;
};

HWY_INLINE Sloped capped(const Pack& z, double low, double high) {
  const Pack inside = min(max(z, low), high);
  if (HWY_LIKELY(all(inside == z))) return {z, 1.0};
  const Pack damping = kReach / (kReach + abs(z - inside));
  return {fma(z - inside, damping, inside), damping * damping};
}

HWY_INLINE Sloped sigmoid(const Pack& z) {
  const Pack damping = 1.0 / sqrt(fma(z, z, 1.0));
  return {z * damping, damping * damping * damping};
}

HWY_INLINE void store_bases(const Row& row, const Pack& z, Lanes* own) {
  const Sloped u = capped(z, row.low, row.high);
  const Sloped g = sigmoid(z);
  store(z, own[kBasis]);
  store(u.value, own[kBasis + 1]);
  store(g.value, own[kBasis + 2]);
  store(u.slope, own[kCappedSlope]);
  store(g.slope, own[kSigmoidSlope]);
}

HWY_INLINE Lanes& slot_of(const TermFactor& factor, Slot first, Lanes* scratch) {
  return scratch[factor.row * kScratchPerRow + first + static_cast<std::size_t>(factor.basis)];
}

HWY_INLINE Pack times_factors(Pack product, const Term& term, Lanes* scratch) {
  for (std::size_t f = 0; f < term.degree; ++f) {
    product *= slot_of(term.factors[f], kBasis, scratch);
  }
  return product;
}

HWY_INLINE Pack sum_of(const std::vector<Term>& terms, Lanes* scratch) {
  Pack sum = 0.0;
  for (const Term& term : terms) sum += times_factors(term.coefficient, term, scratch);
  return sum;
}

// Adds `seed` times the terms' derivative in each of their factors to that factor's adjoint.
HWY_INLINE void push_adjoints(const std::vector<Term>& terms, const Pack& seed, Lanes* scratch) {
  for (const Term& term : terms) {
    for (std::size_t f = 0; f < term.degree; ++f) {
      Pack others = seed * term.coefficient;
      for (std::size_t g = 0; g < term.degree; ++g) {
        if (g != f) others *= slot_of(term.factors[g], kBasis, scratch);
      }
      Lanes& adjoint = slot_of(term.factors[f], kAdjoint, scratch);
      store(others + adjoint, adjoint);
    }
  }
}

// Applies a shape, which is a parabola between knots, or its inverse. Returns log h'.
template <bool Inverse>
HWY_INLINE Pack apply_shape(const std::vector<double>& slopes, Pack& value, Lanes* own) {
  double height = -(slopes[0] / 2 + slopes[1] + slopes[2] + slopes[3] / 2);
  Pack left = kFirstKnot;
  Pack left_height = height;
  Pack left_slope = slopes[0];
  Pack curvature = 0.0;
  for (std::size_t j = 0; j < kShapeKnots; ++j) {
    const double change = j + 1 < kShapeKnots ? slopes[j + 1] - slopes[j] : 0;
    const Mask past = value >= (Inverse ? height : kFirstKnot + j);
    left = select(past, kFirstKnot + j, left);
    left_height = select(past, height, left_height);
    left_slope = select(past, slopes[j], left_slope);
    curvature = select(past, change, curvature);
    height += slopes[j] + change / 2;
  }
  Pack slope;
  if constexpr (Inverse) {
    slope = sqrt(fma(2.0 * curvature, value - left_height, left_slope * left_slope));
    value = left + 2.0 * (value - left_height) / (left_slope + slope);
  } else {
    slope = fma(curvature, value - left, left_slope);
    value = fma(0.5 * (left_slope + slope), value - left, left_height);
  }
  store(slope, own[kShapeSlope]);
  store(curvature / slope, own[kShapeBend]);
  return log(slope);
}

// Returns log |det| of the inverse map, in either direction.
template <bool Inverse>
HWY_INLINE Pack sweep(std::span<const Row> rows, Lanes* point, Lanes* scratch) {
  Pack log_determinant = 0.0;
  Lanes* own = scratch;
  for (const Row& row : rows) {
    const Pack location = sum_of(row.location, scratch);
    const Sloped log_scale =
        capped(sum_of(row.log_scale, scratch), -kLogScaleRange, kLogScaleRange);
    const Pack scale = exp(log_scale.value);
    log_determinant += log_scale.value;
    store(scale, own[kScale]);
    store(log_scale.slope, own[kLogScaleSlope]);

    Pack value = point[row.coordinate];
    if constexpr (Inverse) {
      if (!row.shape.empty()) log_determinant -= apply_shape<true>(row.shape, value, own);
      store(value, own[kResidual]);
      value = fma(scale, value, location);
      if (row.is_parent) store_bases(row, value, own);
    } else {
      if (row.is_parent) store_bases(row, value, own);
      value = (value - location) / scale;
      store(value, own[kResidual]);
      if (!row.shape.empty()) log_determinant -= apply_shape<false>(row.shape, value, own);
    }
    store(value, point[row.coordinate]);
    own += kScratchPerRow;
  }
  return log_determinant;
}

// The derivatives of log h'(e) - h(e)² / 2 in the log slopes. The slope is a sum of hat functions,
// and each hat is the difference of two ramps.
HWY_INLINE void store_shape_scores(const Row& row, const Pack& minus_r, const Lanes* own,
                                   Lanes* scores) {
  const Pack e = own[kResidual];
  const Pack inverse_slope = 1.0 / Pack(own[kShapeSlope]);
  Pack previous = fma(minus_r, e, inverse_slope);
  for (std::size_t j = 0; j < kShapeKnots; ++j) {
    Pack next = 0.0;
    if (j + 1 < kShapeKnots) {
      const double knot = kFirstKnot + j;
      const Pack ramp = min(max(e - knot, 0.0), 1.0);
      const Pack area = ramp * (e - knot - 0.5 * ramp) - (knot < 0 ? -knot - 0.5 : 0.0);
      next = fma(minus_r, area, ramp * inverse_slope);
    }
    store((previous - next) * row.shape[j], scores[j]);
    previous = next;
  }
}

HWY_INLINE Lanes* store_term_scores(const std::vector<Term>& terms, const Pack& seed,
                                    Lanes* scratch, Lanes* scores) {
  for (const Term& term : terms) store(times_factors(seed, term, scratch), *scores++);
  return scores;
}

// The chain rule, from the last row to the first. `total` is the derivative in a row's z with the
// later rows' reference coordinates held still: each space's gradient follows from it.
template <bool ToReference>
HWY_INLINE void sweep_back(std::span<const Row> rows, Lanes* gradient, Lanes* scratch,
                           Lanes* scores_end) {
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (!rows[k].is_parent) continue;
    for (std::size_t b = 0; b < kBases; ++b) store(0.0, scratch[k * kScratchPerRow + kAdjoint + b]);
  }
  for (std::size_t k = rows.size(); k-- > 0;) {
    const Row& row = rows[k];
    const Lanes* own = scratch + k * kScratchPerRow;
    const Pack given = gradient[row.coordinate];
    Pack from_children = 0.0;
    if (row.is_parent) {
      from_children = fma(own[kAdjoint + 2], own[kSigmoidSlope],
                          fma(own[kAdjoint + 1], own[kCappedSlope], own[kAdjoint]));
    }
    Pack total;
    if constexpr (ToReference) {
      total = given + from_children;
      Pack result = total * own[kScale];
      if (!row.shape.empty()) result = (result - own[kShapeBend]) / own[kShapeSlope];
      store(result, gradient[row.coordinate]);
    } else {
      total = row.shape.empty() ? given : fma(given, own[kShapeSlope], own[kShapeBend]);
      total = total / own[kScale];
      store(total - from_children, gradient[row.coordinate]);
    }
    const Pack in_log_scale = fma(total * own[kScale], own[kResidual], 1.0) * own[kLogScaleSlope];
    push_adjoints(row.location, total, scratch);
    push_adjoints(row.log_scale, in_log_scale, scratch);

    if (scores_end == nullptr) continue;
    scores_end -= row.parameter_count();
    Lanes* scores = store_term_scores(row.location, -total, scratch, scores_end);
    scores = store_term_scores(row.log_scale, -in_log_scale, scratch, scores);
    if (!row.shape.empty()) store_shape_scores(row, given, own, scores);
  }
}

Lanes forward(std::span<const Row> rows, std::span<Lanes> point, std::span<Lanes> scratch) {
  return to_lanes(-sweep<false>(rows, point.data(), scratch.data()));
}

Lanes inverse(std::span<const Row> rows, std::span<Lanes> point, std::span<Lanes> scratch) {
  return to_lanes(sweep<true>(rows, point.data(), scratch.data()));
}

void to_reference(std::span<const Row> rows, Lanes* gradient, Lanes* scratch) {
  sweep_back<true>(rows, gradient, scratch, nullptr);
}

void to_target(std::span<const Row> rows, Lanes* gradient, Lanes* scratch, Lanes* scores_end) {
  sweep_back<false>(rows, gradient, scratch, scores_end);
}

Lanes log_density_and_scores(std::span<const Row> rows, double heaviness, std::span<Lanes> point,
                             std::span<Lanes> scratch, std::span<Lanes> scores) {
  const Pack log_determinant = HWY_NAMESPACE::forward(rows, point, scratch);
  Pack square = 0.0;
  for (const Lanes& r : point) square = fma(r, r, square);
  const double power = 1 + point.size() * heaviness;
  const Pack damping = 1.0 / fma(heaviness, square, 1.0);
  const Pack damped_square = log1p(heaviness * square) * (1 / heaviness);
  for (Lanes& r : point) store(-power * damping * r, r);
  store((damped_square - power * square * damping) * (0.5 / heaviness), scores.back());
  to_target(rows, point.data(), scratch.data(), &scores.back());
  return to_lanes(fnma(power / 2, damped_square, log_determinant));
}

void bounded_bases(const Row& row, std::span<const Lanes> z, std::span<Lanes> u,
                   std::span<Lanes> g) {
  for (std::size_t i = 0; i < z.size(); ++i) {
    store(capped(z[i], row.low, row.high).value, u[i]);
    store(sigmoid(z[i]).value, g[i]);
  }
}

}  // namespace pushforward::triangular::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward::triangular {

HWY_EXPORT(forward);
HWY_EXPORT(inverse);
HWY_EXPORT(to_reference);
HWY_EXPORT(to_target);
HWY_EXPORT(log_density_and_scores);
HWY_EXPORT(bounded_bases);

Lanes forward(std::span<const Row> rows, std::span<Lanes> point, std::span<Lanes> scratch) {
  return HWY_DYNAMIC_DISPATCH(forward)(rows, point, scratch);
}

Lanes inverse(std::span<const Row> rows, std::span<Lanes> point, std::span<Lanes> scratch) {
  return HWY_DYNAMIC_DISPATCH(inverse)(rows, point, scratch);
}

void gradient_to_reference(std::span<const Row> rows, std::span<Lanes> gradient,
                           std::span<Lanes> scratch) {
  HWY_DYNAMIC_DISPATCH(to_reference)(rows, gradient.data(), scratch.data());
}

void gradient_to_target(std::span<const Row> rows, std::span<Lanes> gradient,
                        std::span<Lanes> scratch) {
  HWY_DYNAMIC_DISPATCH(to_target)(rows, gradient.data(), scratch.data(), nullptr);
}

Lanes log_density_and_scores(std::span<const Row> rows, double heaviness, std::span<Lanes> point,
                             std::span<Lanes> scratch, std::span<Lanes> scores) {
  return HWY_DYNAMIC_DISPATCH(log_density_and_scores)(rows, heaviness, point, scratch, scores);
}

void bounded_bases(const Row& row, std::span<const Lanes> z, std::span<Lanes> capped,
                   std::span<Lanes> sigmoid) {
  HWY_DYNAMIC_DISPATCH(bounded_bases)(row, z, capped, sigmoid);
}

}  // namespace pushforward::triangular
#endif
