// What a model costs before any sampling: gradient_benchmark MODEL DATA [Google Benchmark's flags].
#include <benchmark/benchmark.h>

#include <cstdio>

#include "pushforward/api/model.hpp"
#include "pushforward/io/dataset.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {
namespace {

/// A posterior that is ready to run, and some points to run it on.
struct Gradients {
  Gradients(const Model& model, const Data& data)
      : target(posterior(model, data)),
        evaluator(target->evaluator()),
        points(kLanes, target->structure().dimension),
        slopes(points) {
    Random().fill_uniform(points.lanes());
    evaluate();
  }
  void evaluate() { evaluator->log_density(points, values.values, &slopes); }

  std::shared_ptr<const Target> target;
  std::unique_ptr<Evaluator> evaluator;
  Batch points;
  Batch slopes;
  Lanes values;
};

void time_lowering(benchmark::State& state, const Model& model, const Data& data) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(Gradients(model, data).values);
}

/// The time is for one point.
void time_gradient(benchmark::State& state, const Model& model, const Data& data) {
  Gradients gradients(model, data);
  while (state.KeepRunningBatch(kLanes)) gradients.evaluate();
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
