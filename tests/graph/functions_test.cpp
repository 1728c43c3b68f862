// Elementary functions and Tensors, against <cmath> and by hand.
#include "pushforward/graph/functions.hpp"

#include <gmock/gmock.h>

#include <limits>

#include "support/errors.hpp"
#include "support/graph.hpp"
#include "support/simd.hpp"

namespace pushforward {
namespace {

using testing::ElementsAre;
using testing::IsNan;

constexpr double kHuge = std::numeric_limits<double>::infinity();

struct Elementary {
  const char* name;
  Tensor (*ours)(const Tensor&);
  double (*exact)(double);
};

const Elementary kElementary[] = {
    {"exp", exp, std::exp},
    {"expm1", expm1, std::expm1},
    {"log", log, std::log},
    {"log1p", log1p, std::log1p},
    {"tanh", tanh, std::tanh},
    {"sin", sin, std::sin},
    {"cos", cos, std::cos},
    {"atan", atan, std::atan},
    {"abs", abs, std::fabs},
    {"floor", floor, std::floor},
    {"sqrt", sqrt, std::sqrt},
    {"inv_logit", inv_logit, [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"log1p_exp", log1p_exp, [](double x) { return x > 40 ? x : std::log1p(std::exp(x)); }},
    {"log_add_exp", [](const Tensor& x) { return log_add_exp(x, x - 1.0); },
     [](double x) { return x + std::log1p(std::exp(-1.0)); }},
    {"power", [](const Tensor& x) { return pow(x, 0.3); },
     [](double x) { return std::pow(x, 0.3); }},
    {"whole power", [](const Tensor& x) { return pow(x, -3.0); },
     [](double x) { return std::pow(x, -3); }},
    {"exponential", [](const Tensor& x) { return pow(1.5, x); },
     [](double x) { return std::pow(1.5, x); }},
    {"atan2", [](const Tensor& x) { return atan2(x, -2.0); },
     [](double x) { return std::atan2(x, -2.0); }},
    {"min", [](const Tensor& x) { return min(0.5, x); }, [](double x) { return std::min(x, 0.5); }},
    {"max", [](const Tensor& x) { return max(x, 0.5); }, [](double x) { return std::max(x, 0.5); }},
};

void expect_close(double actual, double expected) {
  if (std::isfinite(expected)) {
    EXPECT_NEAR(actual, expected, 1e-13 * std::abs(expected) + 1e-300);
  } else {
    EXPECT_THAT(actual, testing::NanSensitiveDoubleEq(expected));
  }
}

TEST(Functions, MatchCmathAlsoAtTheEdges) {
  const std::vector<double> points{-kHuge, -1e308, -1500, -720,   -30,   -2,    -1,
                                   -0.3,   -1e-20, 0,     5e-324, 1e-20, 0.7,   1,
                                   30,     709.5,  1500,  1e5,    1e308, kHuge, std::nan("")};
  const Tensor x(Expr::input(points.size()), {points.size()});
  on_each_simd_target([&] {
    for (const Elementary& function : kElementary) {
      const std::vector<double> values = evaluate_at(function.ours(x).flat(), x.flat(), points);
      for (std::size_t i = 0; i < points.size(); ++i) {
        SCOPED_TRACE(testing::Message() << function.name << " at " << points[i]);
        expect_close(values[i], function.exact(points[i]));
        expect_close(function.ours(points[i]).flat().constant()[0], function.exact(points[i]));
      }
    }
  });
}

TEST(Functions, GradientsMatchDifferences) {
  const Tensor x(Expr::input(2), {2});
  for (const Elementary& function : kElementary) {
    SCOPED_TRACE(function.name);
    expect_gradient_matches_differences(function.ours(x).flat(), x.flat(), {0.3, 1.7});
  }
}

TEST(Functions, SumsOfLogarithmsEqualTheirTerms) {
  const Tensor x(Expr::input(70), {70});
  for (const double odd_one : {0.5, 1e-200, 1e200, 0.0, -1.0, kHuge, std::nan("")}) {
    std::vector<double> point(70, 3e8);
    point[40] = point[41] = odd_one;
    for (const Elementary& function : kElementary) {
      if (!std::string_view(function.name).starts_with("log")) continue;
      SCOPED_TRACE(testing::Message() << function.name << " with " << odd_one);
      expect_close(evaluate_at(sum(function.ours(x)).flat(), x.flat(), point)[0],
                   68 * function.exact(3e8) + 2 * function.exact(odd_one));
    }
  }
}

std::vector<double> folded(const Tensor& a) {
  return {a.flat().constant().values().begin(), a.flat().constant().values().end()};
}

TEST(Tensor, BroadcastsWithinRepeats) {
  const Tensor column(Array({2, 1}, {10, 20}));
  const Tensor rows(Expr(Array{1, 2, 3, 4}), {2}, 2);
  EXPECT_THAT(folded(column + rows), ElementsAre(11, 12, 21, 22, 13, 14, 23, 24));
  EXPECT_THAT(folded(sum_last(column + rows)), ElementsAre(23, 43, 27, 47));
  EXPECT_THAT(folded(stack(std::vector<Tensor>{sum(rows), 0.0})), ElementsAre(3, 0, 7, 0));
  EXPECT_EQ(input_error_of([&] {
              return rows + Array{1, 2, 3};
            }),
            "shapes [2] and [3] do not match");
}

TEST(Tensor, IndexesByConstantsAndByUnknowns) {
  const Tensor matrix(Array({2, 3}, {1, 2, 3, 4, 5, 6}));
  EXPECT_THAT(folded(index(matrix, std::vector<Tensor>{Array{1, 0}, Array{2, 0}})),
              ElementsAre(6, 4, 3, 1));
  const Tensor k(Expr::input(3), {3});
  EXPECT_THAT(evaluate_at(index(matrix, std::vector<Tensor>{0.0, k}).flat(), k.flat(), {2, 3, 0.5}),
              ElementsAre(3, IsNan(), IsNan()));
  EXPECT_THAT(evaluate_at(index(matrix, {&k, 1}).flat(), k.flat(), {1, 0, 1}),
              ElementsAre(4, 5, 6, 1, 2, 3, 4, 5, 6));
}

TEST(Tensor, MatrixProductsAgreeWhateverIsConstant) {
  Random random{3};
  for (const std::size_t a_repeats : {1, 2}) {
    for (const std::size_t b_repeats : {1, 2}) {
      const std::size_t a_size = 15 * a_repeats;
      const std::vector<double> point = normal_draws(random, a_size + 6 * b_repeats);
      const Expr x = Expr::input(point.size());
      const auto operands = [&](const Expr& for_a, const Expr& for_b) {
        return std::pair(Tensor(slice(for_a, 0, a_size), {5, 3}, a_repeats),
                         Tensor(slice(for_b, a_size, 6 * b_repeats), {3, 2}, b_repeats));
      };
      const Expr known{Array(point)};
      const auto [a, b] = operands(known, known);
      const auto expected = folded(sum_last(a.reshape({5, 1, 3}) * transpose(b)));
      for (const auto& [left, right] : {operands(x, x), operands(known, x), operands(x, known)}) {
        const Expr product = matmul(left, right).flat();
        EXPECT_THAT(evaluate_at(product, x, point),
                    testing::Pointwise(testing::DoubleNear(1e-12), expected));
        expect_gradient_matches_differences(square(product), x, point);
      }
    }
  }
}

}  // namespace
}  // namespace pushforward
