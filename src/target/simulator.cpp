#include "pushforward/target/simulator.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "pushforward/numerics/error.hpp"
#include "target/axis.hpp"

namespace pushforward {
namespace {

double first_guess(const SimulatorParameter& parameter) {
  if (parameter.start) return *parameter.start;
  const bool below = std::isfinite(parameter.lower);
  const bool above = std::isfinite(parameter.upper);
  if (below && above) return (parameter.lower + parameter.upper) / 2;
  if (below) return parameter.lower + 1;
  return above ? parameter.upper - 1 : 0;
}

void add_element(const std::string& name, std::vector<Variable>& variables) {
  if (!variables.empty() && variables.back().name == name) {
    variables.back().shape = {element_count(variables.back().shape) + 1};
  } else {
    variables.push_back({name});
  }
}

class ExternalSimulator final : public Simulator {
 public:
  ExternalSimulator(SimulatorFunction function, const std::vector<SimulatorParameter>& parameters,
                    Data measured, bool concurrent)
      : function_(std::move(function)),
        experiment_{.start = std::vector<double>(parameters.size()),
                    .measured = std::move(measured),
                    .concurrent = concurrent} {
    for (const SimulatorParameter& parameter : parameters) {
      if (!(parameter.lower < parameter.upper)) {
        throw InputError("the lower bound of " + parameter.name + " must be below its upper bound");
      }
      axes_.emplace_back(FreeParameter{parameter.name, parameter.lower, parameter.upper},
                         std::vector{first_guess(parameter)});
      experiment_.bounded.push_back(std::isfinite(parameter.lower) ||
                                    std::isfinite(parameter.upper));
      add_element(parameter.name, experiment_.parameters);
    }
    for (const auto& [name, array] : experiment_.measured) size_ += array.size();
  }

  const Experiment& experiment() const override { return experiment_; }
  std::unique_ptr<Runner> runner() const override { return std::make_unique<Caller>(*this); }

  Batch values(const Batch& points) const override {
    Batch result = points;
    for (std::size_t b = 0; b < result.blocks(); ++b) carry(result.block(b));
    return result;
  }

 private:
  class Caller final : public Runner {
   public:
    explicit Caller(const ExternalSimulator& owner)
        : owner_(owner), one_(owner.size_), generated_(owner.size_) {}

    std::span<const Lanes> generate(std::span<const Lanes> points,
                                    std::span<const Random> noise) override {
      Batch values(kLanes, points.size());
      std::copy(points.begin(), points.end(), values.lanes().begin());
      owner_.carry(values.lanes());
      for (std::size_t lane = 0; lane < noise.size(); ++lane) {
        const std::vector<double> point = values.point(lane);
        std::fill(one_.begin(), one_.end(), NAN);
        if (std::all_of(point.begin(), point.end(), [](double x) { return std::isfinite(x); })) {
          owner_.function_(point, Random(noise[lane]).bits(), one_);
        }
        for (std::size_t i = 0; i < one_.size(); ++i) generated_[i][lane] = one_[i];
      }
      return generated_;
    }

   private:
    const ExternalSimulator& owner_;
    std::vector<double> one_;
    std::vector<Lanes> generated_;
  };

  void carry(std::span<Lanes> block) const {
    for (std::size_t j = 0; j < axes_.size(); ++j) axes_[j].carry(block[j].values, {});
  }

  SimulatorFunction function_;
  Experiment experiment_;
  std::vector<Axis> axes_;
  std::size_t size_ = 0;
};

}  // namespace

std::span<const Lanes> Simulator::Runner::pull_back(std::span<const Lanes> /*points*/,
                                                    std::span<const Random> /*noise*/,
                                                    std::span<const Lanes> /*adjoint*/) {
  throw Error("this simulator has no pathwise gradient");
}

std::unique_ptr<const Simulator> external_simulator(
    SimulatorFunction function, const std::vector<SimulatorParameter>& parameters, Data measured,
    bool concurrent) {
  return std::make_unique<ExternalSimulator>(std::move(function), parameters, std::move(measured),
                                             concurrent);
}

}  // namespace pushforward
