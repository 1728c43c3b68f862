// The cost of one random number, and of summarising one value.
#include <benchmark/benchmark.h>

#include <vector>

#include "pushforward/diagnostics/summary.hpp"
#include "pushforward/numerics/random.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {
namespace {

void count_per_value(benchmark::State& state, std::size_t values) {
  using benchmark::Counter;
  state.counters["per_value"] =
      Counter(values, Counter::kIsIterationInvariantRate | Counter::kInvert);
}

void fill(benchmark::State& state, void (Random::*draw)(std::span<Lanes>)) {
  Random random;
  std::vector<Lanes> values(state.range(0));
  while (state.KeepRunning()) (random.*draw)(values);
  count_per_value(state, values.size() * kLanes);
}
BENCHMARK_CAPTURE(fill, uniform, &Random::fill_uniform)->Arg(1)->Arg(100);
BENCHMARK_CAPTURE(fill, normal, &Random::fill_normal)->Arg(1)->Arg(100);

/// Of 16 chains of 250 draws.
void summary(benchmark::State& state) {
  Draws draws({{"x", {static_cast<std::size_t>(state.range(0))}}}, 16, 250);
  Random random;
  for (std::size_t c = 0; c < draws.columns(); ++c) {
    double last = 0;
    for (double& value : draws.column(c)) value = last = 0.3 * last + random.normal();
  }
  with_threads(1, [&] {
    while (state.KeepRunning()) benchmark::DoNotOptimize(summarize(draws));
  });
  count_per_value(state, draws.columns() * draws.chains() * draws.length());
}
BENCHMARK(summary)->Arg(10)->Arg(1000);

}  // namespace
}  // namespace pushforward

BENCHMARK_MAIN();
