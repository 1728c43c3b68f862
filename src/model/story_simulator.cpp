#include "pushforward/model/story_simulator.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <optional>

#include "model/binding.hpp"
#include "model/forward.hpp"
#include "model/sites.hpp"
#include "model/supports.hpp"
#include "pushforward/graph/node.hpp"
#include "pushforward/graph/program.hpp"

namespace pushforward {
namespace {

bool is_param(const Quantity& quantity) { return quantity.role == Quantity::Role::kParameter; }

std::size_t coordinates_of(const Site& site) {
  return site.distribution.count * coordinate_count(support_of(site).kind, site.distribution.event);
}

std::vector<Expr> nodes_of(Op op, const Expr& root) {
  std::vector<Expr> nodes = topological_order({&root, 1});
  std::erase_if(nodes, [op](const Expr& node) { return node->op != op; });
  return nodes;
}

/// The coordinates of the values that the data gives for a site, or else zeros.
std::vector<double> start_of(const Site& site, const Quantity& quantity) {
  std::vector<double> start(coordinates_of(site));
  if (!quantity.given) return start;
  const Tensor given = site.placeholder.with_flat(gather(Expr(*quantity.given), site.positions));
  const Expr coordinates = unconstrain(support_of(site), given);
  // A value on its bound, or past it, has a coordinate from which no search comes back.
  constexpr double kFarthest = 100;
  const bool bounded = support_of(site).lower || support_of(site).upper;
  for (std::size_t i = 0; coordinates.is_constant() && i < start.size(); ++i) {
    const double coordinate = coordinates.constant()[i];
    if (std::abs(coordinate) < (bounded ? kFarthest : INFINITY)) start[i] = coordinate;
  }
  return start;
}

/// The params of a story, carried from the real line into their bounds.
struct CarriedParameters {
  Expr point;
  std::vector<Supply> supplies;
  /// Every element of every param.
  Expr values;
};

CarriedParameters carry_parameters(const Story& story, Experiment& experiment) {
  std::vector<const Site*> sites;
  for (const Site& site : story.sites) {
    const Quantity& quantity = story.quantities[site.quantity];
    if (!is_param(quantity)) continue;
    sites.push_back(&site);
    const std::vector<double> start = start_of(site, quantity);
    experiment.start.insert(experiment.start.end(), start.begin(), start.end());
  }
  if (experiment.start.empty()) {
    throw InputError(
        "the model has no `param` to calibrate; `sample` infers variables with priors");
  }
  const Expr point = Expr::input(experiment.start.size());
  Substitution carried;
  const auto bind = [&](const Tensor& x) { return x ? x.with_flat(carried(x.flat())) : x; };
  for (const Site* site : sites) {
    const Support raw = support_of(*site);
    const std::size_t first = experiment.bounded.size();
    const std::size_t count = coordinates_of(*site);
    const Expr value =
        constrain({raw.kind, bind(raw.lower), bind(raw.upper)}, site->distribution.event,
                  site->distribution.count, slice(point, first, count))
            .value.flat();
    if (nodes_of(Op::kInput, value).size() > 1) {
      throw ModelError(site->place, "calibration needs a param's bounds to be free of chance");
    }
    carried.bind(site->placeholder.flat(), value);
    experiment.bounded.resize(first + count, raw.lower || raw.upper);
  }

  std::vector<Supply> supplies(story.quantities.size());
  std::vector<Expr> values;
  for (std::size_t q = 0; q < supplies.size(); ++q) {
    const Quantity& quantity = story.quantities[q];
    if (!is_param(quantity)) continue;
    supplies[q] = {carried(quantity.value.flat()), Positions(quantity.value.size())};
    std::iota(supplies[q].sources.begin(), supplies[q].sources.end(), 0);
    values.push_back(supplies[q].values);
    experiment.parameters.push_back({quantity.name, quantity.value.shape()});
  }
  return {point, std::move(supplies), concatenate(values)};
}

/// Puts slices of one input in place of the noise under `generated`, and returns that input. A
/// Frame would draw each lane's noise apart, where a search needs it shared.
Expr expose_noise(Expr& generated) {
  const std::vector<Expr> sources = nodes_of(Op::kNoise, generated);
  if (sources.empty()) {
    throw InputError("nothing that is observed is random, so there is nothing to simulate");
  }
  std::size_t size = 0;
  for (const Expr& source : sources) size += source.size();
  Expr noise = Expr::input(size);
  Substitution exposed;
  for (const Expr& source : sources) {
    size -= source.size();
    exposed.bind(source, slice(noise, size, source.size()));
  }
  generated = exposed(generated);
  return noise;
}

/// The inputs of both programs.
enum SimulationInput : std::uint8_t { kParameterInput, kNoiseInput, kAdjointInput };

class StoryRunner final : public Simulator::Runner {
 public:
  StoryRunner(const Program& forward, const std::optional<Program>& reverse)
      : forward_(forward), reverse_program_(reverse) {}

  std::span<const Lanes> generate(std::span<const Lanes> points,
                                  std::span<const Random> noise) override {
    return run(forward_, points, noise);
  }

  std::span<const Lanes> pull_back(std::span<const Lanes> points, std::span<const Random> noise,
                                   std::span<const Lanes> adjoint) override {
    if (!reverse_program_) return Runner::pull_back(points, noise, adjoint);
    if (!reverse_) reverse_.emplace(*reverse_program_);
    std::copy(adjoint.begin(), adjoint.end(), reverse_->input(kAdjointInput).begin());
    return run(*reverse_, points, noise);
  }

 private:
  /// Idle lanes repeat the last live one, since NaN would slow them all.
  std::span<const Lanes> run(Frame& frame, std::span<const Lanes> points,
                             std::span<const Random> noise) {
    const std::span<Lanes> uniforms = frame.input(kNoiseInput);
    drawn_.resize(blocks_for(uniforms.size()));
    for (std::size_t first = 0, last = 1; first < noise.size(); first = last++) {
      while (last < noise.size() && noise[last].key == noise[first].key) ++last;
      Random(noise[first]).fill_uniform(drawn_);
      const std::size_t end = last == noise.size() ? kLanes : last;
      for (std::size_t i = 0; i < uniforms.size(); ++i) {
        const double uniform = drawn_[i / kLanes][i % kLanes];
        for (std::size_t lane = first; lane < end; ++lane) uniforms[i][lane] = uniform;
      }
    }
    for (std::size_t j = 0; j < points.size(); ++j) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        frame.input(kParameterInput)[j][lane] = points[j][std::min(lane, noise.size() - 1)];
      }
    }
    frame.run();
    return frame.output(0);
  }

  Frame forward_;
  std::optional<Program> reverse_program_;
  std::optional<Frame> reverse_;
  std::vector<Lanes> drawn_;
};

class StorySimulator final : public Simulator {
 public:
  StorySimulator(Experiment experiment, Program values, Program forward,
                 std::optional<Program> reverse)
      : experiment_(std::move(experiment)),
        values_(std::move(values)),
        forward_(std::move(forward)),
        reverse_(std::move(reverse)) {}

  const Experiment& experiment() const override { return experiment_; }
  std::unique_ptr<Runner> runner() const override {
    return std::make_unique<StoryRunner>(forward_, reverse_);
  }

  Batch values(const Batch& points) const override {
    Frame frame(values_);
    Batch result(points.size(), column_count(experiment_.parameters));
    for (std::size_t b = 0; b < points.blocks(); ++b) {
      std::copy_n(points.block(b).begin(), points.dimension(), frame.input(0).begin());
      frame.run();
      std::copy_n(frame.output(0).begin(), result.dimension(), result.block(b).begin());
    }
    return result;
  }

 private:
  Experiment experiment_;
  Program values_;
  Program forward_;
  std::optional<Program> reverse_;
};

/// The observed quantities in the order of their names, or NaN where the run fails.
Expr generate_observations(const StoryPlan& plan, Experiment& experiment) {
  Binding binding(plan, [&](std::size_t part, Binding& earlier) {
    return draw_part(plan.parts[part], earlier);
  });
  std::map<std::string, Expr> by_name;
  for (const Quantity& quantity : plan.story.quantities) {
    if (!quantity.given) continue;
    if (quantity.role == Quantity::Role::kData) {
      experiment.inputs.emplace(quantity.name, *quantity.given);
    } else if (is_observed(quantity)) {
      experiment.measured.emplace(quantity.name, *quantity.given);
      by_name.emplace(quantity.name, binding(quantity.value).flat());
    }
  }
  if (by_name.empty()) {
    throw InputError("the data has no values for any variable that the model generates");
  }
  std::vector<Expr> parts;
  parts.reserve(by_name.size());
  for (const auto& [name, value] : by_name) parts.push_back(value);
  return select(succeeds(plan, binding), concatenate(parts),
                std::numeric_limits<double>::quiet_NaN());
}

}  // namespace

std::unique_ptr<const Simulator> simulator(const Story& story) {
  refuse_factors(story);
  Experiment experiment;
  Story pooled = pool_local_variables(story);
  const CarriedParameters parameters = carry_parameters(pooled, experiment);
  const StoryPlan plan = plan_forwards(std::move(pooled), parameters.supplies);
  Expr generated = generate_observations(plan, experiment);
  const Expr noise = expose_noise(generated);

  const Expr& point = parameters.point;
  std::optional<Program> reverse;
  if (differentiable(generated) &&
      std::none_of(plan.parts.begin(), plan.parts.end(),
                   [](const Part& part) { return is_discrete(part.kind); })) {
    const Expr adjoint = Expr::input(generated.size());
    const Expr slopes = pull_back(generated, adjoint, {&point, 1})[0];
    if (slopes) reverse.emplace(std::vector{point, noise, adjoint}, std::vector{slopes});
  }
  experiment.pathwise = reverse.has_value();
  return std::make_unique<StorySimulator>(
      std::move(experiment), Program({&point, 1}, {&parameters.values, 1}),
      Program(std::vector{point, noise}, {&generated, 1}), std::move(reverse));
}

}  // namespace pushforward
