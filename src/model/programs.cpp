#include "model/programs.hpp"

#include "model/outputs.hpp"
#include "model/structure.hpp"

namespace pushforward {
namespace {

Expr gradient_in(const Expr& objective, const Expr& variable) {
  const Expr slopes = gradient(objective, {&variable, 1})[0];
  return slopes ? slopes : broadcast(0.0, variable.size());
}

}  // namespace

Programs::Programs(Conditioned posterior, std::vector<Reported> variables)
    : posterior_(std::move(posterior)),
      variables_(std::move(variables)),
      structure_(structure_of(posterior_, variables_)) {
  structure_.cost =
      program(structure_.has_gradient ? Job::kDensityAndGradient : Job::kDensity).cost();
}

const Program& Programs::program(Job job) const {
  const auto index = static_cast<std::size_t>(job);
  std::call_once(compiled_[index],
                 [&] { programs_[index] = std::make_unique<const Program>(compile(job)); });
  return *programs_[index];
}

Program Programs::compile(Job job) const {
  const auto& [lowering, density] = posterior_;
  const Coordinates& coordinates = lowering.coordinates;
  std::vector<Expr> inputs = coordinates.inputs();
  std::vector<Expr> outputs;
  switch (job) {
    case Job::kDensity:
      outputs = {density.guarded()};
      break;
    case Job::kDensityAndGradient:
      outputs = {density.guarded(), gradient_in(density.total, coordinates.point)};
      break;
    case Job::kReport:
      outputs = {report_values(posterior_, variables_)};
      break;
    case Job::kPriorDensity:
      outputs = {joint_density(lowering, Terms::kPrior).guarded()};
      break;
    case Job::kPriorDraw:
      outputs = {prior_coordinates(lowering)};
      break;
    case Job::kPulls:
      outputs = {mapped_values(lowering),
                 gradient_in(density.total, coordinates.nudge) * noise_variances(lowering)};
      break;
    case Job::kRecentre: {
      Coordinates recentred = coordinates;
      recentred.precision = Expr::input(coordinates.precision.size());
      recentred.centre = Expr::input(coordinates.centre.size());
      inputs.insert(inputs.end(), {recentred.precision, recentred.centre});
      outputs = {recentred_coordinates(lowering, recentred)};
      break;
    }
  }
  return {inputs, outputs};
}

}  // namespace pushforward
