#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "pushforward/graph/ode.hpp"
#include "pushforward/graph/program.hpp"

/// The Dormand-Prince 5(4) method in lanes, and its discrete adjoint.
namespace pushforward::dormand_prince {

inline constexpr std::size_t kStages = 7;

/// The inputs of the Programs for f, and for the product of an adjoint with its Jacobians. The
/// first gives f and its switches, which are step functions of time that f is built from. The
/// second gives the adjoints of the state and of the parameters.
enum Input : std::size_t { kTime, kState, kParameters, kAdjoint };

/// Where the parts of one problem lie in its array of inputs, or in that of their adjoints.
struct Packing {
  std::size_t times = 0;
  std::size_t size = 0;
  std::size_t parameters = 0;
  /// Whether f depends on time.
  bool forced = false;

  static constexpr std::size_t kStart = 0;
  static constexpr std::size_t kFirstTime = 1;
  std::size_t first_state() const { return kFirstTime + times; }
  std::size_t first_parameter() const { return first_state() + size; }
  std::size_t total() const { return first_parameter() + parameters; }
};

enum class Outcome : std::uint8_t {
  kSolved,
  kUndefinedStart,
  kBadTimes,
  kUndefinedSlope,
  kTooManySteps,
  kVanishingStep
};

/// A row of one lane's solution: the state before a step, plus its slopes with these weights.
struct Reading {
  std::size_t step;
  std::size_t lane;
  std::size_t row;
  std::array<double, kStages> weights;
};

/// What a solution leaves for the adjoint, and the solver's scratch space.
struct Trajectory {
  std::array<Outcome, kLanes> outcomes{};
  Lanes end_times;
  /// Whether `tape` and `readings` cover every step.
  bool complete = false;
  std::size_t steps = 0;
  /// For each step: its time, its size (0 in lanes that did not take it), and the states at which
  /// it evaluated f.
  std::vector<Lanes> tape;
  std::vector<Reading> readings;
  std::vector<Lanes> scratch;
};

/// Writes a row for each time, or NaN in a lane that fails. It records at most `tape_limit` Lanes.
void solve(const Packing& packing, const OdeOptions& options, Frame& f,
           std::span<const Lanes> inputs, std::size_t tape_limit, Trajectory& trajectory,
           std::span<Lanes> solution);

/// Writes the adjoints of the first state and of the parameters, with the step sizes held fixed.
void pull_back(const Packing& packing, Frame& products, std::span<const Lanes> inputs,
               Trajectory& trajectory, std::span<const Lanes> adjoint, std::span<Lanes> result);

}  // namespace pushforward::dormand_prince
