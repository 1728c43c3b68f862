// The evaluator and its gradients, on random graphs and on the shapes that real models have.
#include <gmock/gmock.h>

#include <numeric>

#include "pushforward/graph/functions.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"
#include "support/graph.hpp"
#include "support/simd.hpp"

namespace pushforward {
namespace {

using Numbers = std::vector<double>;

Expr tanh_of(const Expr& a) { return tanh(Tensor(a, {a.size()})).flat(); }

/// An expression, and its value worked out separately with plain loops.
struct Known {
  Expr expression;
  Numbers values;

  double at(std::size_t i) const { return values[values.size() == 1 ? 0 : i]; }
  double total() const { return std::accumulate(values.begin(), values.end(), 0.0); }
};

/// Grows a graph by random operations on arrays that are scalars, shorter than a tile, or longer.
class RandomGraph {
 public:
  explicit RandomGraph(std::uint64_t seed) : random_{seed} {
    pool_.push_back({Expr::input(6), normal_draws(random_, 6)});
    for (int step = 0; step < 40; ++step) pool_.push_back(grow());
  }

  const Expr& input() const { return pool_[0].expression; }
  const Numbers& point() const { return pool_[0].values; }

  Known total() const {
    Known total{0.0, {0.0}};
    for (std::size_t i = pool_.size() - 8; i < pool_.size(); ++i) {
      total.expression = total.expression + sum(pool_[i].expression);
      total.values[0] += pool_[i].total();
    }
    return total;
  }

 private:
  std::size_t any_size() { return std::array<std::size_t, 4>{1, 5, 45, 70}[random_.below(4)]; }
  const Known& recent() {
    return pool_[pool_.size() - 1 - random_.below(std::min<std::size_t>(pool_.size(), 9))];
  }

  Known partner(std::size_t size) {
    for (int attempt = 0; attempt < 4; ++attempt) {
      const Known& other = recent();
      if (other.values.size() == size || other.values.size() == 1) return other;
    }
    const Numbers values = normal_draws(random_, size);
    return {Expr(Array(values)), values};
  }

  template <class Function>
  static Known tabulate(const Expr& expression, Function value_at) {
    Numbers values(expression.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = value_at(i);
    return {expression, values};
  }

  Positions positions(std::size_t count, std::size_t bound) {
    Positions drawn(count);
    for (auto& position : drawn) position = random_.below(bound);
    return drawn;
  }

  Known grow() {
    const Known a = recent();
    const std::size_t size = a.values.size();
    const Known b = partner(size);
    const Expr& x = a.expression;
    const Expr& y = b.expression;
    switch (random_.below(12)) {
      case 0:
        return tabulate(x * y + x, [&](auto i) { return a.at(i) * b.at(i) + a.at(i); });
      case 1:
        return tabulate(y - 0.1 * square(x),
                        [&](auto i) { return b.at(i) - 0.1 * a.at(i) * a.at(i); });
      case 2:
        return tabulate(y / sqrt(1.0 + square(x)),
                        [&](auto i) { return b.at(i) / std::hypot(1, a.at(i)); });
      case 3:
      case 4:
        return tabulate(tanh_of(x * 0.5 - y),
                        [&](auto i) { return std::tanh(a.at(i) * 0.5 - b.at(i)); });
      case 5:
        return tabulate(select(less(x, 0.1), -y, x),
                        [&](auto i) { return a.at(i) < 0.1 ? -b.at(i) : a.at(i); });
      case 6: {
        const Positions from = positions(any_size(), size);
        return tabulate(gather(x, from), [&](auto i) { return a.at(from[i]); });
      }
      case 7: {
        Numbers sums(any_size());
        const Positions to = positions(size, sums.size());
        for (std::size_t i = 0; i < size; ++i) sums[to[i]] += 0.1 * a.at(i);
        return {scatter_sum(0.1 * x, to, sums.size()), sums};
      }
      case 8: {
        const std::size_t first = random_.below(size);
        return tabulate(slice(x, first, 1 + random_.below(size - first)),
                        [&](auto i) { return a.at(first + i); });
      }
      case 9:
        return tabulate(concatenate(std::vector{x, y}),
                        [&](auto i) { return i < size ? a.at(i) : b.at(i - size); });
      case 10:
        return tabulate(pick(concatenate(std::vector{sum(x), sum(y)}), less(x, 0.1)) * 0.1,
                        [&](auto i) { return 0.1 * (a.at(i) < 0.1 ? b : a).total(); });
      default: {
        const std::size_t rows = any_size();
        const Numbers matrix = normal_draws(random_, rows * size);
        return tabulate(linear(Array({rows, size}, matrix), x) * 0.2, [&](auto i) {
          return 0.2 * std::inner_product(a.values.begin(), a.values.end(), &matrix[i * size], 0.0);
        });
      }
    }
  }

  Random random_;
  std::vector<Known> pool_;
};

TEST(Program, RandomGraphsMatchPlainLoops) {
  on_each_simd_target([] {
    for (std::uint64_t seed = 0; seed < 300; ++seed) {
      SCOPED_TRACE(seed);
      const RandomGraph graph(seed);
      const Known total = graph.total();
      const double tolerance = 1e-10 * std::max(1.0, std::abs(total.values[0]));
      for (const Expr& form : {total.expression, optimize_sum(total.expression)}) {
        EXPECT_NEAR(evaluate_at(form, graph.input(), graph.point())[0], total.values[0], tolerance);
      }
    }
  });
}

TEST(Program, GradientsOfRandomGraphsMatchDifferences) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    const RandomGraph graph(seed);
    const Expr total = graph.total().expression;
    expect_gradient_matches_differences(seed % 2 == 0 ? total : optimize_sum(total), graph.input(),
                                        graph.point());
  }
}

struct LongRegression {
  explicit LongRegression(std::size_t rows) {
    Random random{1};
    const Expr predictor = linear(Array({rows, 3}, normal_draws(random, 3 * rows)), beta);
    const Expr total = optimize_sum(log1p_exp(Tensor(predictor, {rows})).flat());
    outputs = {total, gradient(total, {&beta, 1})[0]};
  }
  Expr beta = Expr::input(3);
  std::vector<Expr> outputs;
};

TEST(Program, LoopsStayLoops) {
  const LongRegression small(100);
  const LongRegression large(2000);
  EXPECT_EQ(Program({&small.beta, 1}, small.outputs).instruction_count(),
            Program({&large.beta, 1}, large.outputs).instruction_count());
}

TEST(Program, ThreadsNeverChangeAResult) {
  const LongRegression model(60'001);
  const Numbers point{0.3, -1, 2};
  std::vector<Numbers> results;
  for (const std::size_t threads : {1, 2}) {
    with_threads(threads, [&] {
      results.push_back(evaluate_at(concatenate(model.outputs), model.beta, point));
    });
  }
  EXPECT_EQ(results[0], results[1]);
  expect_gradient_matches_differences(model.outputs[0] / 60'001.0, model.beta, point);
}

TEST(Program, ALongRecurrenceNeedsNoDeepStack) {
  const Expr rate = Expr::input(1);
  Expr state = 0.0;
  for (int step = 0; step < 100'000; ++step) state = state * rate + 1.0;
  EXPECT_NEAR(evaluate_at(gradient(state, {&rate, 1})[0], rate, {0.5})[0], 4, 1e-12);
}

TEST(Program, UnusedNaNsReachNoGradient) {
  const Expr x = Expr::input(3);
  const Numbers point{4, -1, 0};
  const auto slopes = [&](const Expr& objective) {
    return evaluate_at(gradient(objective, {&x, 1})[0], x, point);
  };
  EXPECT_THAT(slopes(select(less(0.0, x), sqrt(x), x)), testing::ElementsAre(0.25, 1, 1));
  EXPECT_THAT(slopes(slice(sqrt(x), 0, 1)), testing::ElementsAre(0.25, 0, 0));
  EXPECT_THAT(slopes(pick(sqrt(x), slice(x, 2, 1))), testing::ElementsAre(0.25, 0, 0));
}

TEST(Program, NoiseIsUniformAndDistinct) {
  const Expr noise = concatenate(std::vector{Expr::noise(500), Expr::noise(500)});
  Frame frame(Program({}, std::vector{sum(noise), slice(noise, 0, 1) - slice(noise, 500, 1)}));
  Random random{1};
  frame.draw_noise(random);
  frame.run();
  EXPECT_NEAR(frame.output(0)[0][0], 500, 4 * std::sqrt(1000.0 / 12));
  EXPECT_NE(frame.output(1)[0][0], 0);
}

TEST(Program, RefusesAnInputThatIsNotListed) {
  const Expr x = Expr::input(1);
  EXPECT_THROW(evaluate_at(x + Expr::input(1), x, {1}), Error);
}

}  // namespace
}  // namespace pushforward
