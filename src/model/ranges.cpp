#include "model/ranges.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace pushforward {
namespace {

constexpr double kTiny = std::numeric_limits<double>::min();
constexpr double kBelowOne = 1 - std::numeric_limits<double>::epsilon() / 2;
constexpr ValueRange kPositive{kTiny, ValueRange::kHuge};
constexpr ValueRange kOpenUnit{kTiny, kBelowOne};

double kept_finite(double x) { return std::clamp(x, -ValueRange::kHuge, ValueRange::kHuge); }

/// Neither overflows nor underflows to zero, and keeps unbounded ends unbounded.
double end_product(double a, double b) {
  if (a == 0 || b == 0) return 0;
  const bool unbounded = std::max(std::abs(a), std::abs(b)) >= ValueRange::kHuge;
  const double size =
      unbounded ? ValueRange::kHuge : std::clamp(std::abs(a * b), kTiny, ValueRange::kHuge);
  return (a < 0) == (b < 0) ? size : -size;
}

ValueRange negated(const ValueRange& a) { return {-a.high, -a.low}; }

ValueRange added(const ValueRange& a, const ValueRange& b) {
  const auto low = [](double x, double y) {
    return std::min(x, y) <= -ValueRange::kHuge ? -ValueRange::kHuge : kept_finite(x + y);
  };
  return {low(a.low, b.low), -low(-a.high, -b.high)};
}

ValueRange multiplied(const ValueRange& a, const ValueRange& b) {
  const auto [low, high] = std::minmax({end_product(a.low, b.low), end_product(a.low, b.high),
                                        end_product(a.high, b.low), end_product(a.high, b.high)});
  return {low, high};
}

ValueRange reciprocal(const ValueRange& a) {
  if (a.low <= 0) return {};
  return {std::max(1 / a.high, kTiny), a.low <= kTiny ? ValueRange::kHuge : 1 / a.low};
}

ValueRange magnitude(const ValueRange& a) {
  return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)};
}

ValueRange square_root(const ValueRange& a) {
  const auto end = [](double x) { return x <= kTiny || x >= ValueRange::kHuge ? x : std::sqrt(x); };
  return {end(std::max(a.low, 0.0)), end(std::max(a.high, 0.0))};
}

ValueRange truth(bool always) { return {always ? 1.0 : 0.0, 1}; }

ValueRange constant_range(const Array& values) {
  ValueRange range{ValueRange::kHuge, -ValueRange::kHuge};
  for (const double x : values.values()) {
    if (x < range.low) range.low = x;
    if (x > range.high) range.high = x;
  }
  return range.low <= range.high ? range : ValueRange{};
}

ValueRange primitive_range(std::string_view name, std::span<const ValueRange> x) {
  if (name == "exp" || name == "log1p_exp") return kPositive;
  if (name == "inv_logit" || name == "normal_cdf") return kOpenUnit;
  if (name == "tanh") return {-kBelowOne, kBelowOne};
  if (name == "abs") return magnitude(x[0]);
  if (name == "min") return {std::min(x[0].low, x[1].low), std::min(x[0].high, x[1].high)};
  if (name == "max") return {std::max(x[0].low, x[1].low), std::max(x[0].high, x[1].high)};
  if (name == "pow" && x[0].low >= 0) return {x[0].low > 0 ? kTiny : 0, ValueRange::kHuge};
  return {};
}

ValueRange node_range(const Node& node, std::span<const ValueRange> x) {
  switch (node.op) {
    case Op::kConstant:
      return constant_range(node.array());
    case Op::kAdd:
      return added(x[0], x[1]);
    case Op::kSubtract:
      return added(x[0], negated(x[1]));
    case Op::kMultiply:
    case Op::kMultiplyOrZero:
      return multiplied(x[0], x[1]);
    case Op::kDivide:
      return multiplied(x[0], reciprocal(x[1]));
    case Op::kNegate:
      return negated(x[0]);
    case Op::kSquare:
      return multiplied(magnitude(x[0]), magnitude(x[0]));
    case Op::kSqrt:
      return square_root(x[0]);
    case Op::kLess:
      return truth(x[0].high < x[1].low);
    case Op::kLessEqual:
      return truth(x[0].high <= x[1].low);
    case Op::kEqual:
      return truth(x[0].high <= x[1].low && x[1].high <= x[0].low);
    case Op::kSelect:
      return hull(x[1], x[2]);
    case Op::kApply:
      return primitive_range(node.primitive().name, x);
    case Op::kBroadcast:
    case Op::kSlice:
    case Op::kGather:
    case Op::kPick:
      return x[0];
    case Op::kSum: {
      const auto count = static_cast<double>(node.arguments[0].size());
      return multiplied(x[0], {count, count});
    }
    case Op::kConcatenate:
      return x.empty() ? ValueRange{} : std::accumulate(x.begin(), x.end(), x[0], hull);
    default:
      return {};
  }
}

double just_above(double x) {
  return x == 0                    ? kTiny
         : x <= -ValueRange::kHuge ? -ValueRange::kHuge
                                   : std::nextafter(x, ValueRange::kHuge);
}

}  // namespace

ValueRange hull(const ValueRange& a, const ValueRange& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

Ranges::Ranges() : NodeMemo(node_range) {}

ValueRange Ranges::within(const Support& support) {
  const ValueRange closed{support.lower ? (*this)(support.lower.flat()).low : -ValueRange::kHuge,
                          support.upper ? (*this)(support.upper.flat()).high : ValueRange::kHuge};
  switch (support.kind) {
    case Support::Kind::kReal:
    case Support::Kind::kOrdered:
      return support.atoms ? closed : ValueRange{just_above(closed.low), -just_above(-closed.high)};
    case Support::Kind::kInteger:
      return closed;
    case Support::Kind::kCounts:
      return {0, closed.high};
    case Support::Kind::kCircle:
      return {-std::numbers::pi, std::numbers::pi};
    case Support::Kind::kSimplex:
      return kOpenUnit;
    case Support::Kind::kCorrelationCholesky:
      return {-1, 1};
  }
  return {};
}

}  // namespace pushforward
