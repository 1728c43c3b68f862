// The elementary functions: for each, its vector code and its derivative.
#include "pushforward/graph/functions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "graph/build.hpp"
#include "numerics/lane_functions.hpp"
#include "numerics/vector_math.hpp"

namespace pushforward {
namespace {

using Operands = std::span<const Expr>;

/// Whole exponents up to this are done by multiplying.
constexpr double kLargestMultipliedPower = 16;
/// A logarithm looks for what it undoes under this many slices, gathers and concatenations.
constexpr int kDeepestRearrangement = 4;

template <void (*kFunction)(std::span<const Lanes>, std::span<Lanes>)>
void of_one_array(const Lanes* const* arguments, Lanes* result, std::size_t count) {
  kFunction({arguments[0], count}, {result, count});
}

/// Calls one of this file's functions on an Expr.
Expr flat_call(Tensor (*function)(const Tensor&), const Expr& x) {
  return function(Tensor(x, {x.size()})).flat();
}

template <class... Tensors>
Tensor applied(const Primitive& primitive, const Tensors&... arguments) {
  return apply(primitive, std::span<const Tensor>(std::array{arguments...}));
}

constexpr Primitive kExp{"exp", of_one_array<vector_math::exp>,
                         [](std::size_t, Operands, const Expr& y) { return y; }};

constexpr Primitive kExpm1{
    "expm1", of_one_array<vector_math::expm1>,
    [](std::size_t, Operands x, const Expr&) { return flat_call(exp, x[0]); }};

constexpr Primitive kInvLogit{"inv_logit", of_one_array<vector_math::inv_logit>,
                              [](std::size_t, Operands, const Expr& y) { return y * (1.0 - y); }};

/// The u for which x = f(u), or else an empty Expr. `match` gives it where f computes x directly.
Expr undo_function(Expr (*match)(const Expr&), const Expr& x, int depth = kDeepestRearrangement) {
  const bool rearranges = x->op == Op::kSlice || x->op == Op::kGather || x->op == Op::kBroadcast ||
                          x->op == Op::kConcatenate;
  if (!rearranges || depth == 0) return match(x);
  std::vector<Expr> arguments;
  for (const Expr& argument : x->arguments) {
    Expr undone = undo_function(match, argument, depth - 1);
    if (!undone) return {};
    arguments.push_back(std::move(undone));
  }
  return rebuild(*x.node(), std::move(arguments));
}

template <const Primitive* kFunction>
Expr match_call(const Expr& x) {
  return x->op == Op::kApply && &x->primitive() == kFunction ? x->arguments[0] : Expr();
}

Expr log_odds_of(const Expr& chance) { return undo_function(match_call<&kInvLogit>, chance); }

Expr match_negated_chance(const Expr& x) {
  return x->op == Op::kNegate ? log_odds_of(x->arguments[0]) : Expr();
}

Expr match_opposite_chance(const Expr& x) {
  const bool opposite = x->op == Op::kSubtract && as_number(x->arguments[0]) == 1.0;
  return opposite ? log_odds_of(x->arguments[1]) : Expr();
}

// These rules are needed for right answers: exp(u) rounds to 0, and inv_logit(u) to 0 or 1, where
// a density with a small shape still has much of its mass.
Expr simplify_log(Operands x) {
  if (x[0]->op == Op::kSqrt) return 0.5 * flat_call(log, x[0]->arguments[0]);
  if (const Expr u = log_odds_of(x[0])) return -flat_call(log1p_exp, -u);
  if (const Expr u = undo_function(match_opposite_chance, x[0])) return -flat_call(log1p_exp, u);
  return undo_function(match_call<&kExp>, x[0]);
}

Expr simplify_log1p(Operands x) {
  const Expr u = undo_function(match_negated_chance, x[0]);
  return u ? -flat_call(log1p_exp, u) : Expr();
}

constexpr Primitive kLog{"log", of_one_array<vector_math::log>,
                         [](std::size_t, Operands x, const Expr&) { return 1.0 / x[0]; },
                         lane_functions::sum_log, simplify_log};

constexpr Primitive kLog1p{"log1p", of_one_array<vector_math::log1p>,
                           [](std::size_t, Operands x, const Expr&) { return 1.0 / (1.0 + x[0]); },
                           nullptr, simplify_log1p};

constexpr Primitive kTanh{"tanh", of_one_array<vector_math::tanh>,
                          [](std::size_t, Operands, const Expr& y) { return 1.0 - square(y); }};

constexpr Primitive kSin{"sin", of_one_array<vector_math::sin>,
                         [](std::size_t, Operands x, const Expr&) { return flat_call(cos, x[0]); }};

constexpr Primitive kCos{
    "cos", of_one_array<vector_math::cos>,
    [](std::size_t, Operands x, const Expr&) { return -flat_call(sin, x[0]); }};

constexpr Primitive kAtan{
    "atan", of_one_array<vector_math::atan>,
    [](std::size_t, Operands x, const Expr&) { return 1.0 / (1.0 + square(x[0])); }};

void atan2_of_lanes(const Lanes* const* x, Lanes* result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      result[i][lane] = std::atan2(x[0][i][lane], x[1][i][lane]);
    }
  }
}

constexpr Primitive kAtan2{"atan2", atan2_of_lanes, [](std::size_t which, Operands x, const Expr&) {
                             return (which == 0 ? x[1] : -x[0]) / (square(x[0]) + square(x[1]));
                           }};

constexpr Primitive kAbs{
    "abs", of_one_array<vector_math::abs>,
    [](std::size_t, Operands x, const Expr&) { return less(0.0, x[0]) - less(x[0], 0.0); }};

constexpr Primitive kFloor{"floor", of_one_array<vector_math::floor>, nullptr};

Expr pow_partial(std::size_t which, Operands x, const Expr& y);

template <int kPower>
void odd_power_of_lanes(const Lanes* const* x, Lanes* result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const Lanes base = x[0][i];
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      double product = base[lane];
      for (int done = 1; done < kPower; done += 2) product *= base[lane] * base[lane];
      result[i][lane] = product;
    }
  }
}

/// An odd power stays one node, because an observed product could not be seen to be invertible.
template <int kPower>
constexpr Primitive kOddPower{"pow", odd_power_of_lanes<kPower>, pow_partial};
constexpr std::array kOddPowers{&kOddPower<3>,  &kOddPower<5>,  &kOddPower<7>, &kOddPower<9>,
                                &kOddPower<11>, &kOddPower<13>, &kOddPower<15>};

Expr whole_power(const Expr& base, unsigned power) {
  if (power <= 1) return power == 0 ? Expr(1.0) : base;
  if (power % 2 == 0) return square(whole_power(base, power / 2));
  return apply(*kOddPowers[(power - 3) / 2], {base, static_cast<double>(power)});
}

Expr simplify_pow(Operands x) {
  const std::optional<double> power = as_number(x[1]);
  if (power == 0.5) return sqrt(x[0]);
  if (!power || *power != std::floor(*power) || std::abs(*power) > kLargestMultipliedPower) {
    return {};
  }
  const Expr product = whole_power(x[0], static_cast<unsigned>(std::abs(*power)));
  return *power < 0 ? 1.0 / product : product;
}

constexpr Primitive kPow{"pow", lane_functions::pow, pow_partial, nullptr, simplify_pow};

Expr pow_partial(std::size_t which, Operands x, const Expr& y) {
  if (which == 1) return multiply_or_zero(y, flat_call(log, x[0]));
  return multiply_or_zero(x[1], apply(kPow, {x[0], x[1] - 1.0}));
}

constexpr Primitive kMin{"min", lane_functions::min,
                         [](std::size_t which, Operands x, const Expr&) {
                           return which == 0 ? less_equal(x[0], x[1]) : less(x[1], x[0]);
                         }};

constexpr Primitive kMax{"max", lane_functions::max,
                         [](std::size_t which, Operands x, const Expr&) {
                           return which == 0 ? less_equal(x[1], x[0]) : less(x[0], x[1]);
                         }};

// A ratio is a hint that saves an exponential: the functions that take one have the whole
// derivative in their other arguments.
constexpr Primitive kRatio{"smaller_ratio", lane_functions::smaller_ratio, nullptr};
constexpr Primitive kRatioToOne{"smaller_ratio", lane_functions::smaller_ratio_to_one, nullptr};

constexpr Primitive kShare{"share_of_first", lane_functions::share_of_first,
                           [](std::size_t which, Operands, const Expr& y) {
                             if (which == 2) return Expr();
                             return which == 0 ? y * (1.0 - y) : y * (y - 1.0);
                           }};

constexpr Primitive kLogAddExp{"log_add_exp", lane_functions::log_add_exp,
                               [](std::size_t which, Operands x, const Expr&) {
                                 if (which == 2) return Expr();
                                 const Expr share = apply(kShare, {x[0], x[1], x[2]});
                                 return which == 0 ? share : 1.0 - share;
                               },
                               lane_functions::sum_log_add_exp};

constexpr Primitive kShareOfOne{
    "share_of_first", lane_functions::inv_logit,
    [](std::size_t which, Operands, const Expr& y) { return which == 0 ? y * (1.0 - y) : Expr(); }};

constexpr Primitive kLog1pExp{"log1p_exp", lane_functions::log1p_exp,
                              [](std::size_t which, Operands x, const Expr&) {
                                return which == 0 ? apply(kShareOfOne, {x[0], x[1]}) : Expr();
                              },
                              lane_functions::sum_log1p_exp};

constexpr Primitive kStopGradient{"stop_gradient",
                                  [](const Lanes* const* x, Lanes* result, std::size_t count) {
                                    std::copy_n(x[0], count, result);
                                  },
                                  nullptr};

}  // namespace

Tensor exp(const Tensor& x) { return applied(kExp, x); }
Tensor expm1(const Tensor& x) { return applied(kExpm1, x); }
Tensor log(const Tensor& x) { return applied(kLog, x); }
Tensor log1p(const Tensor& x) { return applied(kLog1p, x); }
Tensor tanh(const Tensor& x) { return applied(kTanh, x); }
Tensor sin(const Tensor& x) { return applied(kSin, x); }
Tensor cos(const Tensor& x) { return applied(kCos, x); }
Tensor atan(const Tensor& x) { return applied(kAtan, x); }
Tensor atan2(const Tensor& y, const Tensor& x) { return applied(kAtan2, y, x); }
Tensor abs(const Tensor& x) { return applied(kAbs, x); }
Tensor floor(const Tensor& x) { return applied(kFloor, x); }
Tensor pow(const Tensor& base, const Tensor& exponent) { return applied(kPow, base, exponent); }
Tensor min(const Tensor& a, const Tensor& b) { return applied(kMin, a, b); }
Tensor max(const Tensor& a, const Tensor& b) { return applied(kMax, a, b); }
Tensor inv_logit(const Tensor& x) { return applied(kInvLogit, x); }
Tensor log1p_exp(const Tensor& x) { return applied(kLog1pExp, x, applied(kRatioToOne, x)); }
Tensor stop_gradient(const Tensor& x) { return applied(kStopGradient, x); }

Tensor log_add_exp(const Tensor& a, const Tensor& b) {
  return applied(kLogAddExp, a, b, applied(kRatio, a, b));
}

}  // namespace pushforward
