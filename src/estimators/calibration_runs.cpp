#include "estimators/calibration_runs.hpp"

#include <algorithm>
#include <array>

#include "numerics/text.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {
namespace {

/// Blocks for each thread between two reports to the monitor.
constexpr std::size_t kBlocksPerReport = 4;

}  // namespace

void SimulationRuns::report() const {
  if (!monitor_) return;
  if (!monitor_({progress_.stage, progress_.fraction, counted(count_, "simulation")})) {
    throw Error("the calibration was stopped");
  }
}

std::unique_ptr<Simulator::Runner> SimulationRuns::borrow() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return simulator_.runner();
  std::unique_ptr<Simulator::Runner> runner = std::move(idle_.back());
  idle_.pop_back();
  return runner;
}

void SimulationRuns::run(const Matrix& points, Random noise, std::size_t replicates,
                         const std::function<void(const SimulatedBlock&)>& use) {
  const std::size_t total = points.rows() * replicates;
  const auto run_block = [&](std::size_t first) {
    const std::size_t live = std::min(kLanes, total - first);
    Batch block(live, points.columns());
    std::array<Random, kLanes> streams;
    for (std::size_t lane = 0; lane < live; ++lane) {
      block.set_point(lane, points.row((first + lane) % points.rows()));
      streams[lane] = noise.split((first + lane) / points.rows());
    }
    const std::span<const Random> used(streams.data(), live);
    std::unique_ptr<Simulator::Runner> runner = borrow();
    use({first, block.lanes(), used, runner->generate(block.lanes(), used), *runner});
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(runner));
  };
  const std::size_t stride = kLanes * (concurrent_ ? kBlocksPerReport * thread_budget() : 1);
  for (std::size_t first = 0; first < total; first += stride) {
    const std::size_t size = std::min(stride, total - first);
    parallel_for(blocks_for(size), [&](std::size_t b) { run_block(first + b * kLanes); });
    count_ += size;
    report();
  }
}

Matrix SimulationRuns::generate(const Matrix& points, Random noise, std::size_t replicates) {
  Matrix all(points.rows() * replicates, flatten(experiment().measured).size());
  run(points, noise, replicates, [&](const SimulatedBlock& block) {
    for (std::size_t i = 0; i < all.columns(); ++i) {
      for (std::size_t lane = 0; lane < block.noise.size(); ++lane) {
        all(block.first + lane, i) = block.generated[i][lane];
      }
    }
  });
  return all;
}

Matrix repeated_row(std::span<const double> row, std::size_t count) {
  Matrix rows(count, row.size());
  for (std::size_t i = 0; i < count; ++i) std::copy(row.begin(), row.end(), rows.row(i).begin());
  return rows;
}

std::vector<double> flatten(const Data& measured) {
  std::vector<double> flat;
  for (const auto& [name, array] : measured) {
    flat.insert(flat.end(), array.values().begin(), array.values().end());
  }
  return flat;
}

}  // namespace pushforward
