#define PUSHFORWARD_SIMD_FILE "graph/ode_solver.cpp"
#include "numerics/simd.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/ode_solver.hpp"
#include "graph/ode_tableau.hpp"
#include "numerics/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {
namespace {

using namespace dormand_prince;

constexpr double kUnsolved = std::numeric_limits<double>::quiet_NaN();
constexpr double kNever = std::numeric_limits<double>::infinity();

/// As shares of the span. A system at rest would otherwise step over a smooth pulse of forcing; and
/// switches that are closer together count as one.
constexpr double kLongestForcedStep = 1.0 / 64;
constexpr double kShortestPulse = 1e-6;

/// The entries of a step on the tape.
enum TapeEntry : std::size_t { kStepTime, kStepSize, kStageStates };
constexpr std::size_t entries_per_step(std::size_t size) {
  return kStageStates + (kStages - 1) * size;
}

// Unrolls a loop over stages, so that the tableau's entries are constants and its zeros vanish.
#undef PUSHFORWARD_UNROLL_STAGES
#define PUSHFORWARD_UNROLL_STAGES _Pragma("GCC unroll 7")

HWY_INLINE void copy_lanes(const Lanes* from, std::size_t count, Lanes* to) {
  for (std::size_t i = 0; i < count; ++i) store(from[i], to[i]);
}

class ForwardSweep {
 public:
  ForwardSweep(const Packing& packing, const OdeOptions& options, Frame& f,
               std::span<const Lanes> inputs, Trajectory& trajectory, std::span<Lanes> solution)
      : n_(packing.size),
        options_(options),
        f_(f),
        time_in_(f.input(kTime).data()),
        state_in_(f.input(kState).data()),
        slope_out_(f.output(0).data()),
        switches_out_(f.output(1)),
        times_(inputs.subspan(Packing::kFirstTime, packing.times)),
        path_(trajectory),
        solution_(solution),
        t_(inputs[Packing::kStart]) {
    path_.scratch.resize((kStages + 1) * n_ + switches_out_.size());
    z_ = path_.scratch.data();
    k_ = z_ + n_;
    switches_ = k_ + kStages * n_;
    store(Pack(times_.back()) - t_, span_);
    store(span_ * Pack(packing.forced ? kLongestForcedStep : 1), longest_step_);
    copy_lanes(&inputs[packing.first_state()], n_, z_);
    std::ranges::copy(inputs.subspan(packing.first_parameter()), f.input(kParameters).begin());
    copy_lanes(z_, n_, state_in_);
    evaluate(t_, 0);
    std::ranges::copy(switches_out_, switches_);
    for (std::size_t lane = 0; lane < kLanes; ++lane)
      start_lane(lane, inputs.subspan(packing.first_state()));
  }

  void run(std::size_t tape_limit) {
    const std::size_t stride = entries_per_step(n_);
    path_.readings.clear();
    path_.steps = 0;
    path_.complete = true;
    Pack h = first_step();
    for (std::size_t tries = 0; tries < options_.max_steps && any(running()); ++tries) {
      if (path_.steps > 0 && (path_.steps + 1) * stride > tape_limit) {
        path_.complete = false;
        path_.steps = 0;
        path_.readings.clear();
      }
      if (path_.tape.size() < (path_.steps + 1) * stride)
        path_.tape.resize((path_.steps + 1) * stride);
      h = attempt(h, &path_.tape[path_.steps * stride]);
    }
    stop_lanes(running(), Outcome::kTooManySteps);
    path_.end_times = t_;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      if (path_.outcomes[lane] == Outcome::kSolved) continue;
      for (Lanes& value : solution_) value[lane] = kUnsolved;
    }
  }

 private:
  HWY_INLINE Mask running() const { return Pack(next_time_) < kNever; }

  HWY_INLINE void evaluate(const Pack& t, std::size_t stage) {
    store(t, *time_in_);
    f_.run();
    copy_lanes(slope_out_, n_, k_ + stage * n_);
  }

  Outcome outcome_of_start(std::size_t lane, std::span<const Lanes> given) const {
    const auto undefined = [lane](const Lanes& x) { return std::isnan(x[lane]); };
    if (std::ranges::any_of(given, undefined)) return Outcome::kUndefinedStart;
    double before = t_[lane];
    for (const Lanes& time : times_) {
      if (!(time[lane] >= before && std::isfinite(time[lane] - before))) return Outcome::kBadTimes;
      before = time[lane];
    }
    const auto finite = [lane](const Lanes& x) { return std::isfinite(x[lane]); };
    return std::all_of(z_, k_ + n_, finite) ? Outcome::kSolved : Outcome::kUndefinedSlope;
  }

  void start_lane(std::size_t lane, std::span<const Lanes> given) {
    path_.outcomes[lane] = outcome_of_start(lane, given);
    std::size_t& row = next_row_[lane];
    for (; row < times_.size() && times_[row][lane] == t_[lane]; ++row) {
      for (std::size_t i = 0; i < n_; ++i) solution_[row * n_ + i][lane] = z_[i][lane];
    }
    const bool more = path_.outcomes[lane] == Outcome::kSolved && row < times_.size();
    next_time_[lane] = more ? times_[row][lane] : kNever;
  }

  void stop_lanes(const Mask& mask, Outcome outcome) {
    const Lanes stopped = to_lanes(select(mask, 1.0, 0.0));
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      if (stopped[lane] != 0) path_.outcomes[lane] = outcome;
    }
    store(select(mask, kNever, next_time_), next_time_);
  }

  HWY_INLINE Pack tolerance(const Pack& size) const {
    return fma(options_.relative_tolerance, size, options_.absolute_tolerance);
  }

  /// One in which the state changes by a hundredth of its size, and no more than a small share of
  /// the span, since a system at rest tells nothing of its time scale.
  Pack first_step() const {
    Pack state = 1.0;
    Pack slope = 0.0;
    for (std::size_t i = 0; i < n_; ++i) {
      const Pack unit = 1.0 / tolerance(abs(z_[i]));
      state = max(state, abs(z_[i]) * unit);
      slope = max(slope, abs(k_[i]) * unit);
    }
    return max(min(0.01 * state / slope, 1e-3 * Pack(span_)), 1e-9 * Pack(span_));
  }

  /// Evaluates the stages, and returns the mean square of the error in units of the tolerance.
  HWY_INLINE Pack try_step(const Pack& h, Lanes* states) {
    PUSHFORWARD_UNROLL_STAGES for (std::size_t s = 1; s < kStages; ++s) {
      for (std::size_t i = 0; i < n_; ++i) {
        Pack slope = kA[s][0] * Pack(k_[i]);
        PUSHFORWARD_UNROLL_STAGES for (std::size_t j = 1; j < s; ++j) {
          if (kA[s][j] != 0) slope = fma(kA[s][j], k_[j * n_ + i], slope);
        }
        const Pack state = fma(h, slope, z_[i]);
        store(state, state_in_[i]);
        store(state, states[(s - 1) * n_ + i]);
      }
      evaluate(fma(kC[s], h, t_), s);
    }
    Pack total = 0.0;
    for (std::size_t i = 0; i < n_; ++i) {
      Pack error = 0.0;
      PUSHFORWARD_UNROLL_STAGES for (std::size_t s = 0; s < kStages; ++s) {
        error = fma(kError[s], k_[s * n_ + i], error);
      }
      error *= h / tolerance(max(abs(z_[i]), abs(state_in_[i])));
      total = fma(error, error, select(is_finite(state_in_[i]), total, kUnsolved));
    }
    return total * (1.0 / static_cast<double>(n_));
  }

  /// One switch within a step shows in its error. Two may turn f on and off between its stages.
  HWY_INLINE Mask may_hide_a_pulse(const Pack& h) const {
    Pack thrown = 0.0;
    for (std::size_t i = 0; i < switches_out_.size(); ++i)
      thrown += abs(Pack(switches_out_[i]) - switches_[i]);
    return (thrown > 1.0) & (h > kShortestPulse * Pack(span_));
  }

  /// Tries a step in each running lane, and returns the size of the next.
  HWY_INLINE Pack attempt(const Pack& wanted, Lanes* record) {
    const Mask live = running();
    const Pack t = t_;
    const Mask last = t + wanted >= times_.back();
    const Pack h = select(live, select(last, times_.back() - t, wanted), 0.0);
    Pack error = try_step(h, record + kStageStates);
    if (!switches_out_.empty()) error = select(may_hide_a_pulse(h), kUnsolved, error);
    const Mask accepted = live & (error <= 1.0);
    store(t, record[kStepTime]);
    store(select(accepted, h, 0.0), record[kStepSize]);
    store(select(accepted, select(last, times_.back(), t + h), t), t_);
    if (any(Pack(next_time_) <= t_)) read_rows(record);
    for (std::size_t i = 0; i < n_; ++i) {
      store(select(accepted, state_in_[i], z_[i]), z_[i]);
      store(select(accepted, k_[(kStages - 1) * n_ + i], k_[i]), k_[i]);
    }
    for (std::size_t i = 0; i < switches_out_.size(); ++i) {
      store(select(accepted, switches_out_[i], switches_[i]), switches_[i]);
    }
    path_.steps += any(accepted) ? 1 : 0;

    // The usual controller: 0.9 error^(-1/5), held between about a fifth and ten. NaN shrinks it.
    const Pack held = select(error < 3e6, max(error, 3e-11), 3e6);
    const Pack next = min(h * (0.9 * exp(-0.1 * log(held))), longest_step_);
    const Mask vanished = running() & !(Pack(t_) + 0.1 * next > t_);
    if (any(vanished)) stop_lanes(vanished, Outcome::kVanishingStep);
    return next;
  }

  /// Interpolates the rows whose times the step has passed.
  void read_rows(const Lanes* record) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      while (next_time_[lane] <= t_[lane]) {
        const double h = record[kStepSize][lane];
        const std::size_t row = next_row_[lane]++;
        Reading& reading = path_.readings.emplace_back();
        reading = {path_.steps, lane, row,
                   dense_weights((next_time_[lane] - record[kStepTime][lane]) / h, h)};
        for (std::size_t i = 0; i < n_; ++i) {
          double change = 0;
          PUSHFORWARD_UNROLL_STAGES for (std::size_t s = 0; s < kStages; ++s) {
            change += reading.weights[s] * k_[s * n_ + i][lane];
          }
          solution_[row * n_ + i][lane] = z_[i][lane] + change;
        }
        next_time_[lane] = row + 1 < times_.size() ? times_[row + 1][lane] : kNever;
      }
    }
  }

  std::size_t n_;
  const OdeOptions& options_;
  Frame& f_;
  Lanes* time_in_;
  Lanes* state_in_;
  const Lanes* slope_out_;
  std::span<const Lanes> switches_out_;
  std::span<const Lanes> times_;
  Trajectory& path_;
  std::span<Lanes> solution_;
  /// The state, and the slope at each stage. A step's last slope is the next one's first.
  Lanes* z_;
  Lanes* k_;
  Lanes* switches_;
  std::array<std::size_t, kLanes> next_row_{};
  Lanes t_;
  Lanes span_;
  Lanes longest_step_;
  /// The time of that row, or kNever in a lane that has stopped.
  Lanes next_time_;
};

class ReverseSweep {
 public:
  ReverseSweep(const Packing& packing, Frame& products, Trajectory& trajectory,
               std::span<Lanes> result)
      : n_(packing.size),
        products_(products),
        time_in_(products.input(kTime).data()),
        state_in_(products.input(kState).data()),
        adjoint_in_(products.input(kAdjoint).data()),
        state_out_(products.output(0).data()),
        parameters_out_(products.output(1).data()),
        z_(&result[packing.first_state()]),
        parameters_(result.subspan(packing.first_parameter())) {
    trajectory.scratch.assign((2 * kStages + 2) * n_, Lanes{});
    first_slope_ = trajectory.scratch.data();
    read_state_ = first_slope_ + n_;
    read_slopes_ = read_state_ + n_;
    states_ = read_slopes_ + kStages * n_;
  }

  void add_reading(const Reading& reading, std::span<const Lanes> adjoint) {
    for (std::size_t i = 0; i < n_; ++i) {
      const double weight = adjoint[reading.row * n_ + i][reading.lane];
      read_state_[i][reading.lane] += weight;
      PUSHFORWARD_UNROLL_STAGES for (std::size_t s = 0; s < kStages; ++s) {
        read_slopes_[s * n_ + i][reading.lane] += reading.weights[s] * weight;
      }
    }
  }

  /// Turns the adjoints after a step into those before it, in the lanes that `took` it.
  HWY_INLINE void step_back(const Lanes* record, const Mask& took) {
    const Pack h = record[kStepSize];
    PUSHFORWARD_UNROLL_STAGES for (std::size_t s = kStages - 1; s > 0; --s) {
      const bool last = s == kStages - 1;
      for (std::size_t i = 0; i < n_; ++i) {
        store(last ? slope_adjoint(s, i, h) + first_slope_[i] : slope_adjoint(s, i, h),
              adjoint_in_[i]);
      }
      multiply(fma(kC[s], h, record[kStepTime]), record + kStageStates + (s - 1) * n_, took);
      for (std::size_t i = 0; i < n_; ++i) {
        store(last ? Pack(state_out_[i]) + z_[i] : Pack(state_out_[i]), states_[s * n_ + i]);
      }
    }
    for (std::size_t i = 0; i < n_; ++i) {
      Pack total = read_state_[i];
      store(0.0, read_state_[i]);
      PUSHFORWARD_UNROLL_STAGES for (std::size_t s = 1; s < kStages; ++s) total +=
          states_[s * n_ + i];
      store(select(took, total, z_[i]), z_[i]);
      store(select(took, slope_adjoint(0, i, h), first_slope_[i]), first_slope_[i]);
    }
  }

  /// Goes back through the slope at the start.
  void finish(const Lanes& t0, const Lanes* z0, const Mask& moved) {
    copy_lanes(first_slope_, n_, adjoint_in_);
    multiply(t0, z0, moved);
    for (std::size_t i = 0; i < n_; ++i) store(z_[i] + select(moved, state_out_[i], 0.0), z_[i]);
  }

 private:
  /// Of element i of the slope at stage s. It uses up the readings' part.
  HWY_INLINE Pack slope_adjoint(std::size_t s, std::size_t i, const Pack& h) {
    Pack later = 0.0;
    PUSHFORWARD_UNROLL_STAGES for (std::size_t j = kStages - 1; j > s; --j) {
      if (kA[j][s] != 0) later = fma(kA[j][s], states_[j * n_ + i], later);
    }
    const Pack adjoint = fma(h, later, read_slopes_[s * n_ + i]);
    store(0.0, read_slopes_[s * n_ + i]);
    return adjoint;
  }

  HWY_INLINE void multiply(const Pack& t, const Lanes* state, const Mask& mask) {
    store(t, *time_in_);
    copy_lanes(state, n_, state_in_);
    products_.run();
    for (std::size_t j = 0; j < parameters_.size(); ++j) {
      store(parameters_[j] + select(mask, parameters_out_[j], 0.0), parameters_[j]);
    }
  }

  std::size_t n_;
  Frame& products_;
  Lanes* time_in_;
  Lanes* state_in_;
  Lanes* adjoint_in_;
  const Lanes* state_out_;
  const Lanes* parameters_out_;
  // The rest are adjoints: of the state and the parameters, of the slope that one step hands to the
  // next, of what this step's readings used, and of the state at each stage.
  Lanes* z_;
  std::span<Lanes> parameters_;
  Lanes* first_slope_;
  Lanes* read_state_;
  Lanes* read_slopes_;
  Lanes* states_;
};

}  // namespace

void solve_ode(const Packing& packing, const OdeOptions& options, Frame& f,
               std::span<const Lanes> inputs, std::size_t tape_limit, Trajectory& trajectory,
               std::span<Lanes> solution) {
  ForwardSweep(packing, options, f, inputs, trajectory, solution).run(tape_limit);
}

void pull_back_ode(const Packing& packing, Frame& products, std::span<const Lanes> inputs,
                   Trajectory& trajectory, std::span<const Lanes> adjoint,
                   std::span<Lanes> result) {
  Lanes start;  // Of every adjoint: 0, or NaN in a lane that failed.
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    start[lane] = trajectory.outcomes[lane] == Outcome::kSolved ? 0 : kUnsolved;
  }
  std::ranges::fill(result, start);
  std::ranges::copy(inputs.subspan(packing.first_parameter()), products.input(kParameters).begin());
  const Mask solved = Pack(start) == 0.0;

  ReverseSweep sweep(packing, products, trajectory, result);
  auto reading = trajectory.readings.rbegin();
  for (std::size_t step = trajectory.steps; step-- > 0;) {
    for (; reading != trajectory.readings.rend() && reading->step == step; ++reading) {
      sweep.add_reading(*reading, adjoint);
    }
    const Lanes* record = &trajectory.tape[step * entries_per_step(packing.size)];
    const Mask took = solved & (Pack(record[kStepSize]) > 0.0);
    if (any(took)) sweep.step_back(record, took);
  }
  const Lanes& t0 = inputs[Packing::kStart];
  sweep.finish(t0, &inputs[packing.first_state()], Pack(trajectory.end_times) > t0);

  // Rows at t0 are the first state itself.
  for (std::size_t row = 0; row < packing.times; ++row) {
    const Mask at_start = Pack(inputs[Packing::kFirstTime + row]) == t0;
    if (!any(at_start)) break;
    for (std::size_t i = 0; i < packing.size; ++i) {
      Lanes& total = result[packing.first_state() + i];
      store(total + select(at_start, adjoint[row * packing.size + i], 0.0), total);
    }
  }
}

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward {

HWY_EXPORT(solve_ode);
HWY_EXPORT(pull_back_ode);

void dormand_prince::solve(const Packing& packing, const OdeOptions& options, Frame& f,
                           std::span<const Lanes> inputs, std::size_t tape_limit,
                           Trajectory& trajectory, std::span<Lanes> solution) {
  HWY_DYNAMIC_DISPATCH(solve_ode)(packing, options, f, inputs, tape_limit, trajectory, solution);
}

void dormand_prince::pull_back(const Packing& packing, Frame& products,
                               std::span<const Lanes> inputs, Trajectory& trajectory,
                               std::span<const Lanes> adjoint, std::span<Lanes> result) {
  HWY_DYNAMIC_DISPATCH(pull_back_ode)(packing, products, inputs, trajectory, adjoint, result);
}

}  // namespace pushforward
#endif
