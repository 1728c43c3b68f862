#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "pushforward/numerics/progress.hpp"
#include "pushforward/target/simulator.hpp"

namespace pushforward {

/// Up to kLanes simulations that have just been run.
struct SimulatedBlock {
  /// The number of the one in lane 0.
  std::size_t first;
  std::span<const Lanes> points;
  /// One for each live lane.
  std::span<const Random> noise;
  std::span<const Lanes> generated;
  Simulator::Runner& runner;
};

/// Packs simulations into lanes and threads, counts them, and keeps the monitor informed.
class SimulationRuns {
 public:
  SimulationRuns(const Simulator& simulator, Monitor monitor, bool concurrent)
      : simulator_(simulator), monitor_(std::move(monitor)), concurrent_(concurrent) {}

  const Experiment& experiment() const { return simulator_.experiment(); }
  std::size_t count() const { return count_; }
  std::size_t failures() const { return failures_; }
  void count_failure() { ++failures_; }
  /// `stage` must outlive the runs.
  void begin(std::string_view stage, double fraction) { progress_ = {stage, fraction}; }
  /// Throws Error if the monitor says to stop.
  void report() const;

  /// Simulation r × points.rows() + i is of point i under noise.split(r): the points share their
  /// random numbers. `use` sees each block once, on any thread.
  void run(const Matrix& points, Random noise, std::size_t replicates,
           const std::function<void(const SimulatedBlock&)>& use);
  /// The same simulations, one in each row.
  Matrix generate(const Matrix& points, Random noise, std::size_t replicates);

 private:
  std::unique_ptr<Simulator::Runner> borrow();

  const Simulator& simulator_;
  Monitor monitor_;
  bool concurrent_;
  Progress progress_;
  std::size_t count_ = 0;
  std::size_t failures_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Simulator::Runner>> idle_;
};

/// A matrix with `count` copies of one row.
Matrix repeated_row(std::span<const double> row, std::size_t count = 1);
/// The measured arrays as a simulation would generate them.
std::vector<double> flatten(const Data& measured);

}  // namespace pushforward
