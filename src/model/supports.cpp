#include "model/supports.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "pushforward/graph/functions.hpp"
#include "pushforward/graph/matrix.hpp"
#include "pushforward/graph/special.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

/// The sd of an angle's log radius. A thinner ring takes more steps to go round; a thicker one
/// gives a concentrated angle the shape of a wedge.
constexpr double kLogRadiusSd = 0.25;

/// 1 where there is a bound. Data may give infinite bounds for some of the elements.
Tensor is_present(const Tensor& bound) {
  if (!bound) return 0.0;
  if (!bound.is_constant()) return 1.0;
  const auto values = bound.flat().constant().values();
  const auto finite = [](double x) { return std::isfinite(x); };
  if (std::all_of(values.begin(), values.end(), finite)) return 1.0;
  if (std::none_of(values.begin(), values.end(), finite)) return 0.0;
  return less(abs(bound), std::numeric_limits<double>::infinity());
}

/// select(), but it builds only the branches that the constant condition takes.
template <typename Then, typename Else>
Tensor branch(const Tensor& condition, const Then& then, const Else& otherwise) {
  if (condition.flat().size() > 1) return select(condition, then(), otherwise());
  return condition.flat().constant()[0] != 0 ? then() : otherwise();
}

/// For each element, the formula for the bounds that it has.
template <typename Both, typename Lower, typename Upper>
Tensor by_bounds(const Tensor& lower, const Tensor& upper, const Both& both, const Lower& below,
                 const Upper& above, const Tensor& neither) {
  const Tensor has_upper = is_present(upper);
  return branch(
      is_present(lower), [&] { return branch(has_upper, both, below); },
      [&] { return branch(has_upper, above, [&] { return neither; }); });
}

Constrained to_interval(const Tensor& u, const Tensor& lower, const Tensor& upper) {
  if (!lower && !upper) return {u, {}};
  const auto itself = [&] { return u; };
  return {by_bounds(
              lower, upper, [&] { return lower + (upper - lower) * inv_logit(u); },
              [&] { return lower + exp(u); }, [&] { return upper - exp(u); }, u),
          broadcast_to(by_bounds(
                           lower, upper, [&] { return log(upper - lower) + u - 2 * log1p_exp(u); },
                           itself, itself, 0.0),
                       u.shape(), u.repeats())};
}

Tensor from_interval(const Tensor& x, const Tensor& lower, const Tensor& upper) {
  // A draw may round to its bound, whose coordinate would be infinite.
  const auto log_gap = [](const Tensor& gap) {
    return log(max(gap, std::numeric_limits<double>::min()));
  };
  return by_bounds(
      lower, upper, [&] { return log_gap(x - lower) - log_gap(upper - x); },
      [&] { return log_gap(x - lower); }, [&] { return log_gap(upper - x); }, x);
}

Tensor one_past(const Tensor& upper) { return upper ? upper + 1 : upper; }

Constrained to_integer(const Tensor& u, const Tensor& lower, const Tensor& upper) {
  const Constrained real = to_interval(u, lower, one_past(upper));
  const Tensor held = stop_gradient(real.value);
  const Tensor whole = upper ? min(floor(held), stop_gradient(upper)) : floor(held);
  return {whole + (real.value - held), real.log_jacobian};
}

Tensor from_integer(const Tensor& x, const Tensor& lower, const Tensor& upper) {
  return from_interval(x + x.with_flat(Expr::noise(x.flat().size())), lower, one_past(upper));
}

Source radius_source() { return make_source("lognormal", {0.0, kLogRadiusSd}); }

Constrained to_circle(const Tensor& u) {
  const Tensor x = take(u, {0}, {});
  const Tensor y = take(u, {1}, {});
  const Tensor radius = sqrt(square(x) + square(y));
  const Distribution ring = radius_source().expand({}, u.repeats());
  return {atan2(y, x), ring.family->log_density(ring, radius) - log(radius)};
}

Tensor from_circle(const Tensor& angle) {
  const Distribution ring = radius_source().expand({}, angle.repeats());
  return ring.family->draw(ring) * stack(std::vector{cos(angle), sin(angle)});
}

Tensor element(const Tensor& vector, std::size_t k) {
  return take(vector, {static_cast<std::uint32_t>(k)}, {});
}

/// Subtracted from the coordinate of a share that leaves room for `rest` more, so that coordinates
/// of zero give equal shares.
double even_share(std::size_t rest) { return std::log(static_cast<double>(rest)); }

double ordered_shift(const Support& support, std::size_t rest) {
  return support.upper ? even_share(rest) : 0;
}

Constrained to_ordered(const Tensor& u, const Support& support) {
  std::vector<Tensor> values;
  Tensor log_jacobian = 0.0;
  for (std::size_t k = 0; k < u.size(); ++k) {
    const Constrained next = to_interval(element(u, k) - ordered_shift(support, u.size() - k),
                                         k == 0 ? support.lower : values.back(), support.upper);
    values.push_back(next.value);
    if (next.log_jacobian) log_jacobian = log_jacobian + next.log_jacobian;
  }
  return {stack(values), log_jacobian};
}

Tensor from_ordered(const Tensor& x, const Support& support) {
  std::vector<Tensor> coordinates;
  for (std::size_t k = 0; k < x.size(); ++k) {
    coordinates.push_back(
        from_interval(element(x, k), k == 0 ? support.lower : element(x, k - 1), support.upper) +
        ordered_shift(support, x.size() - k));
  }
  return stack(coordinates);
}

/// Each count but the last takes its share of what the earlier ones left.
Constrained to_counts(const Tensor& u, Tensor left) {
  if (!left) throw InputError("counts that are not observed need their total: multinomial(p, N)");
  std::vector<Tensor> values;
  Tensor log_jacobian = 0.0;
  for (std::size_t k = 0; k < u.size(); ++k) {
    const Constrained next = to_integer(element(u, k) - even_share(u.size() - k), 0.0, left);
    values.push_back(next.value);
    log_jacobian = log_jacobian + next.log_jacobian;
    left = left - next.value;
  }
  values.push_back(left);
  return {stack(values), log_jacobian};
}

Tensor even_shares(std::size_t count) {
  std::vector<double> shifts(count);
  for (std::size_t k = 0; k < count; ++k) shifts[k] = even_share(count - k);
  return Array(std::move(shifts));
}

/// Each element along the last axis, plus all that follow it.
Tensor tail_sums(const Tensor& x) {
  const std::size_t length = x.shape().back();
  Positions reversed(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) reversed[i] = i + length - 1 - 2 * (i % length);
  return take(cumulative_sum(take(x, reversed, x.shape())), reversed, x.shape());
}

Tensor from_counts(const Tensor& x) {
  const std::size_t free = x.size() - 1;
  return from_integer(segment(x, 0, free), 0.0, segment(tail_sums(x), 0, free)) + even_shares(free);
}

/// Stick breaking, in logs. Under a Dirichlet distribution the coordinates are independent.
Constrained to_simplex(const Tensor& u) {
  const Tensor log_odds = u - even_shares(u.size());
  const Tensor log_left = cumulative_sum(-log1p_exp(log_odds));
  const Tensor log_x =
      concatenate(std::vector{log_odds + log_left, segment(log_left, u.size() - 1, 1)});
  return {exp(log_x), log_x};
}

Tensor from_simplex(const Tensor& x) {
  const std::size_t free = x.size() - 1;
  return from_interval(segment(x, 0, free), 0.0, {}) -
         from_interval(segment(tail_sums(x), 1, free), 0.0, {}) + even_shares(free);
}

Positions below_diagonal(std::size_t rows) {
  Positions positions;
  for (std::size_t i = 1; i < rows; ++i) {
    for (std::size_t j = 0; j < i; ++j) positions.push_back(i * rows + j);
  }
  return positions;
}

/// Element (i, j) is a partial correlation, tanh(u), times the length that row i has left.
Constrained to_correlation_factor(const Tensor& u, const Shape& event) {
  const Positions lower = below_diagonal(event[0]);
  Positions layout(element_count(event), u.size());
  for (std::size_t k = 0; k < lower.size(); ++k) layout[lower[k]] = k;
  const auto as_matrix = [&](const Tensor& entries) {
    return take(concatenate(std::vector<Tensor>{entries, Array{0.0}}), layout, event);
  };
  const Tensor log_slope = 2 * (std::numbers::ln2 - u - log1p_exp(-2 * u));
  const Tensor shrinkage = as_matrix(log_slope);
  const Tensor log_length = 0.5 * (cumulative_sum(shrinkage) - shrinkage);
  return {(as_matrix(tanh(u)) + identity(event[0])) * exp(log_length),
          log_slope + take(log_length, lower, u.shape())};
}

Tensor from_correlation_factor(const Tensor& factor) {
  const Positions lower = below_diagonal(factor.shape()[0]);
  const Tensor partial = take(factor / sqrt(tail_sums(square(factor))), lower, {lower.size()});
  return 0.5 * from_interval(partial, -1.0, 1.0);
}

}  // namespace

std::size_t coordinate_count(Support::Kind kind, const Shape& event) {
  switch (kind) {
    case Support::Kind::kCircle:
      return 2;
    case Support::Kind::kSimplex:
    case Support::Kind::kCounts:
      return event[0] - 1;
    case Support::Kind::kCorrelationCholesky:
      return event[0] * (event[0] - 1) / 2;
    default:
      return element_count(event);
  }
}

Constrained constrain(const Support& support, const Shape& event, std::size_t count,
                      const Expr& coordinates) {
  const std::size_t free = coordinate_count(support.kind, event);
  if (free == 0) {
    const bool counts = support.kind == Support::Kind::kCounts && support.upper;
    return {broadcast_to(counts ? support.upper : 1.0, event, count), {}};
  }
  const Tensor u(coordinates, {free}, count);
  switch (support.kind) {
    case Support::Kind::kReal:
      return to_interval(u.reshape(event), support.lower, support.upper);
    case Support::Kind::kInteger:
      return to_integer(u.reshape(event), support.lower, support.upper);
    case Support::Kind::kCircle:
      return to_circle(u);
    case Support::Kind::kOrdered:
      return to_ordered(u, support);
    case Support::Kind::kSimplex:
      return to_simplex(u);
    case Support::Kind::kCounts:
      return to_counts(u, support.upper);
    case Support::Kind::kCorrelationCholesky:
      return to_correlation_factor(u, event);
  }
  return {};
}

Expr unconstrain(const Support& support, const Tensor& value) {
  if (coordinate_count(support.kind, value.shape()) == 0) return Expr(Array());
  switch (support.kind) {
    case Support::Kind::kReal:
      return from_interval(value, support.lower, support.upper).flat();
    case Support::Kind::kInteger:
      return from_integer(value, support.lower, support.upper).flat();
    case Support::Kind::kCircle:
      return from_circle(value).flat();
    case Support::Kind::kOrdered:
      return from_ordered(value, support).flat();
    case Support::Kind::kSimplex:
      return from_simplex(value).flat();
    case Support::Kind::kCounts:
      return from_counts(value).flat();
    case Support::Kind::kCorrelationCholesky:
      return from_correlation_factor(value).flat();
  }
  return {};
}

}  // namespace pushforward
