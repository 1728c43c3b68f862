// What each Domain of definition.hpp asks of an argument.
#include <fmt/core.h>

#include "distributions/definition.hpp"

namespace pushforward::formulas {
namespace {

/// How far from exact a sum of probabilities, or a symmetry, may be left by rounding.
constexpr double kRoundingSlack = 1e-8;

Tensor is_integer(In x) { return equal(x - floor(x), 0); }

Tensor is_symmetric(In matrix) {
  const Tensor variances = diagonal(matrix);
  return less_equal(square(matrix - transpose(matrix)),
                    abs(outer(variances, variances)) * (kRoundingSlack * kRoundingSlack));
}

Tensor is_lower_triangular(In matrix) {
  const std::size_t n = matrix.shape()[0];
  return equal(multiply_or_zero(less(one_to(n).reshape({n, 1}), one_to(n)), matrix), 0);
}

}  // namespace

std::size_t rank_of(Domain domain) {
  return domain >= kCovariance ? 2 : domain >= kRealVector ? 1 : 0;
}

void add_requirements(const Parameter& parameter, In value,
                      std::vector<Requirement>& requirements) {
  const auto require = [&](In holds, In of, std::string_view text) {
    requirements.push_back({holds, of, fmt::format("the {} must {}", parameter.name, text)});
  };
  switch (parameter.domain) {
    case kReal:
    case kDimension:
    case kRealVector:
    case kLocationVector:
      return;
    case kPositive:
    case kPositiveVector:
      return require(less(0, value), value, "be positive");
    case kNonNegative:
      return require(less_equal(0, value), value, "not be negative");
    case kProbability:
      return require(less_equal(0, value) * less_equal(value, 1), value, "be between 0 and 1");
    case kInteger:
      return require(is_integer(value), value, "be an integer");
    case kNatural:
      return require(is_integer(value) * less_equal(0, value), value, "be an integer, at least 0");
    case kIncreasingVector: {
      const Tensor later = segment(value, 1, value.size() - 1);
      return require(less(segment(value, 0, later.size()), later), later, "increase");
    }
    case kSimplex:
      require(less_equal(0, value), value, "not be negative");
      return require(less(abs(sum(value) - 1), kRoundingSlack), sum(value), "sum to 1");
    case kCovariance:
      // Whether it is positive definite shows when it is factorised.
      return require(is_symmetric(value), value, "be symmetric");
    case kCholeskyFactor:
      require(is_lower_triangular(value), value, "be lower triangular");
      return require(less(0, diagonal(value)), diagonal(value), "have a positive diagonal");
  }
}

}  // namespace pushforward::formulas
