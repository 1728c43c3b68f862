#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pushforward/numerics/progress.hpp"
#include "pushforward/target/data.hpp"
#include "pushforward/target/draws.hpp"

namespace pushforward {

struct Story;

/// A model: whatever turns data into a Story.
using Storyteller = std::function<Story(const Data&)>;

struct SimulateOptions {
  std::size_t draws = 1;
  std::uint64_t seed = 0;
  /// 0 is every core. It never changes the result.
  std::size_t threads = 0;
  /// If it stops the job, that throws Error.
  Monitor monitor;
};

/// Runs a story forwards: one chain of independent draws of its random and derived variables.
/// Each `param` takes its value from the data. Names listed under `data` are generated, even if the
/// data has values for them. Throws InputError for a `factor`, or for a `param` without a value.
Draws simulate(const Story& story, const SimulateOptions& options = {});

/// `inputs`, with each variable's value in one draw: a simulation that can be fed back as data.
Data as_data(const Draws& draws, std::size_t draw, Data inputs = {});

struct PredictOptions {
  std::uint64_t seed = 0;
  std::size_t threads = 0;
  /// New inputs, of any length. An input that it lacks keeps its value from the fitted data.
  std::optional<Data> new_data;
  /// Latent variables to draw afresh instead of taking them from the fit, as for new groups.
  std::vector<std::string> fresh;
  /// Observed variables that keep their given values, so that only their missing elements are
  /// drawn, as for a forecast.
  std::vector<std::string> keep;
  Monitor monitor;
};

struct Prediction {
  /// One draw for each draw of the fit, of every variable that the fit does not settle.
  Draws draws;
  /// Which latent variables were not simply taken from the fit, and why.
  std::vector<std::string> notes;
};

/// Runs a model forwards from `fit`, which are draws given `data`. docs/models.md has the rules.
Prediction predict(const Storyteller& model, const Data& data, const Draws& fit,
                   const PredictOptions& options = {});

/// The log density of each observation given each draw of `fit`: a variable for each observed one,
/// without the axes of a multivariate draw. It is NaN where there is no observation.
Draws log_likelihood(const Story& story, const Draws& fit);

}  // namespace pushforward
