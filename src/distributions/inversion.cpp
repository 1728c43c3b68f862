#include "distributions/inversion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "graph/plain_routine.hpp"
#include "pushforward/graph/passes.hpp"
#include "pushforward/graph/program.hpp"

namespace pushforward::formulas {
namespace {

/// Either search narrows its whole range to a point in fewer rounds.
constexpr int kMaxSearchRounds = 200;

/// Newton's method for the root of an increasing function, with bisection where that is slow.
struct RealSearch {
  /// The root is the log of a distance, so this covers all doubles.
  static constexpr double kReach = 709;
  /// The error after so short a step is about its square.
  static constexpr double kLastStep = 1e-10;

  double point = 0;
  double low = -kReach;
  double high = kReach;
  double step = 2 * kReach;
  double step_before = step;

  /// Takes the function at `point`, and says whether the search is over.
  bool advance(double value, double slope) {
    (value < 0 ? low : high) = point;
    const double newton = point - value / slope;
    const bool useful = std::isfinite(slope) && newton >= low && newton <= high &&
                        std::abs(newton - point) < step_before / 2;
    const double next = useful ? newton : (low + high) / 2;
    step_before = std::exchange(step, std::abs(next - point));
    point = next;
    return step < kLastStep;
  }
};

/// Doubling, then bisection, for the least natural number at which a function is not negative.
struct NaturalSearch {
  double point = 0;
  double low = -1;
  double high = kInfinity;

  bool advance(double value, double /*slope*/) {
    (value < 0 ? low : high) = point;
    point = high == kInfinity ? 2 * low + 1 : std::floor((low + high) / 2);
    if (point > low && point < high) return false;
    point = high;
    return true;
  }
};

/// The frame's inputs are the point and the arguments; its outputs the residual and its slope.
template <typename Search>
void search_lanes(Frame& frame, Lanes& root) {
  std::array<Search, kLanes> searches;
  std::array<bool, kLanes> done{};
  root = Lanes::all(std::nan(""));
  for (int round = 0; round < kMaxSearchRounds && std::ranges::count(done, false) > 0; ++round) {
    for (std::size_t lane = 0; lane < kLanes; ++lane)
      frame.input(0)[0][lane] = searches[lane].point;
    frame.run();
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const double value = frame.output(0)[0][lane];
      done[lane] = done[lane] || std::isnan(value);
      if (done[lane]) continue;
      done[lane] = searches[lane].advance(value, frame.output(1)[0][lane]);
      if (done[lane]) root[lane] = searches[lane].point;
    }
  }
}

/// New inputs, and the residual at them.
std::pair<std::vector<Expr>, Expr> trace_residual(const Residual& residual, std::size_t values,
                                                  std::size_t repeats) {
  std::vector<Expr> inputs;
  std::vector<Tensor> scalars;
  for (std::size_t i = 0; i < values; ++i) {
    inputs.push_back(Expr::input(repeats));
    scalars.emplace_back(inputs.back(), Shape{}, repeats);
  }
  return {inputs, residual(scalars).flat()};
}

Expr find_roots(const Residual& residual, std::span<const Expr> given, bool natural) {
  const auto [inputs, value] = trace_residual(residual, given.size() + 1, 1);
  const Expr slope = natural ? Expr(0.0) : gradient(value, std::span(inputs).first(1))[0];
  RoutineParts parts{.name = "quantile", .pull_back = zero_adjoints};
  parts.run = [natural, frame = OwnFrame(Program(inputs, std::array{value, slope}))](
                  Routine::Arguments arguments, std::span<Lanes> result) mutable {
    for (std::size_t i = 0; i < result.size(); ++i) {
      for (std::size_t j = 0; j < arguments.size(); ++j) frame.input(j + 1)[0] = arguments[j][i];
      (natural ? search_lanes<NaturalSearch> : search_lanes<RealSearch>)(frame, result[i]);
    }
  };
  if (!natural) {
    parts.pull_back = [residual](std::span<const Expr> arguments, const Expr& root,
                                 const Expr& adjoint) {
      std::vector<Expr> adjoints = implicit_slopes(residual, root, arguments);
      for (Expr& each : adjoints) each = multiply_or_zero(adjoint, each);
      return adjoints;
    };
  }
  return call(std::move(parts), {given.begin(), given.end()}, given[0].size());
}

/// The support as the image of the real line, on which log odds are nearly linear in heavy tails,
/// or as that of the natural numbers.
Tensor onto_support(const Support& support, In y) {
  if (support.kind == Support::Kind::kInteger) return support.lower + y;
  if (!support.lower) return expm1(y) - expm1(-y);
  return support.lower + (support.upper ? (support.upper - support.lower) * inv_logit(y) : exp(y));
}

}  // namespace

std::vector<Expr> implicit_slopes(const Residual& residual, const Expr& root,
                                  std::span<const Expr> arguments) {
  const auto [inputs, value] = trace_residual(residual, arguments.size() + 1, root.size());
  Substitution at_root;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    at_root.bind(inputs[i], i == 0 ? root : broadcast(arguments[i - 1], root.size()));
  }
  const std::vector<Expr> partials = gradient(value, inputs);
  std::vector<Expr> slopes;
  for (const Expr& partial : std::span(partials).subspan(1)) {
    slopes.push_back(at_root(-partial / partials[0]));
  }
  return slopes;
}

Tensor invert_cdf(const Distribution& distribution, In log_odds) {
  const Residual excess = [family = distribution.family](std::span<const Tensor> values) {
    const Distribution at{family, {values.begin() + 2, values.end()}, {}, values[0].repeats()};
    const Tensor x = onto_support(family->support(at), values[0]);
    return family->log_cdf(at, x) - family->log_ccdf(at, x) - values[1];
  };
  std::vector<Tensor> values{log_odds};
  values.insert(values.end(), distribution.arguments.begin(), distribution.arguments.end());
  const std::size_t repeats = common_repeats(values);
  std::vector<Expr> flat;
  flat.reserve(values.size());
  for (const Tensor& value : values) flat.push_back(broadcast_to(value, {}, repeats).flat());

  const Support support = distribution.family->support(distribution);
  const Tensor root(find_roots(excess, flat, support.kind == Support::Kind::kInteger), {}, repeats);
  return select(equal(log_odds, -kInfinity), support.lower ? support.lower : log_odds,
                select(equal(log_odds, kInfinity), support.upper ? support.upper : log_odds,
                       onto_support(support, root)));
}

}  // namespace pushforward::formulas
