#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "pushforward/target/black_box.hpp"

namespace pushforward::benchmark {

/// A posterior whose moments and evidence are known.
struct Problem {
  std::vector<Parameter> parameters;
  std::function<double(std::span<const double>)> log_likelihood;
  std::vector<double> means;
  std::vector<double> sds;
  double log_evidence = 0;
  /// If not empty, the moments are those of `turn` × the parameters.
  Matrix turn;
};

std::vector<std::string> problem_names();
Problem make_problem(const std::string& name);

/// The same problem with its coordinates in a random order, or along random axes.
Problem shuffled(Problem problem, Random random);
Problem rotated(Problem problem, Random random);

}  // namespace pushforward::benchmark
