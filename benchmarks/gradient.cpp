// What a model costs before any sampling: gradient_benchmark MODEL DATA [Google Benchmark's flags].
#include <benchmark/benchmark.h>

#include <cstdio>

#include "pushforward/api/model.hpp"
#include "pushforward/io/dataset.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {
namespace {

void time_lowering(benchmark::State& state, const Model& model, const Data& data) {
  while (state.KeepRunning()) posterior(model, data)->evaluator();
}

/// The rate is in gradients of single points.
void time_gradient(benchmark::State& state, const Model& model, const Data& data) {
  const auto target = posterior(model, data);
  const auto evaluator = target->evaluator();
  Batch points(kLanes, target->structure().dimension);
  Random random;
  if (target->structure().has_prior) evaluator->draw_prior(random, points);
  Batch gradients = points;
  std::vector<double> values(kLanes);
  while (state.KeepRunningBatch(kLanes)) evaluator->log_density(points, values, &gradients);
}

}  // namespace
}  // namespace pushforward

int main(int argc, char** argv) {
  using namespace pushforward;
  benchmark::Initialize(&argc, argv);
  if (argc != 3) return std::fputs("usage: gradient_benchmark MODEL DATA\n", stderr), 2;
  const Model model = Model::load(argv[1]);
  const Data data = read_data({argv[2]}).values;
  benchmark::RegisterBenchmark("lowering", time_lowering, model, data);
  benchmark::RegisterBenchmark("gradient", time_gradient, model, data);
  with_threads(1, [] { benchmark::RunSpecifiedBenchmarks(); });
}
