// Runs the population sampler on problems with known answers, over many seeds, and prints a table.
//
//   black_box_study [--seeds N] [--budget EVALUATIONS] [--chains] [--shuffled | --rotated] NAME...

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <string>

#include "numerics/linalg.hpp"
#include "problems.hpp"
#include "pushforward/numerics/threads.hpp"
#include "pushforward/population/population.hpp"

namespace pushforward::benchmark {
namespace {

struct Study {
  std::size_t seeds = 20;
  PopulationOptions options;
  Problem (*vary)(Problem, Random) = nullptr;
};

// Means over the seeds, but for those that are called worst.
struct Tally {
  double evaluations = 0;
  double squared_error = 0;
  double ess = 0;
  double seconds = 0;
  double worst_mean = 0;
  double worst_sd = 0;
  double worst_evidence = 0;
  double squared_evidence_z = 0;
  std::size_t trusted = 0;
  std::size_t by_chains = 0;
};

// Adds one run's errors in the mean and the standard deviation of each coordinate.
void add_moments(const Problem& problem, const Population& run, double share, Tally& tally) {
  const std::size_t size = problem.means.size();
  const std::size_t count = run.log_densities.size();
  std::vector<double> firsts(size);
  std::vector<double> seconds(size);
  std::vector<double> x(size);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < size; ++j) x[j] = run.draws.column(j)[i];
    if (problem.turn.rows() > 0) x = multiply(problem.turn, x);
    const double weight = run.weights.empty() ? 1.0 / count : run.weights[i];
    for (std::size_t j = 0; j < size; ++j) {
      const double z = (x[j] - problem.means[j]) / problem.sds[j];
      firsts[j] += weight * z;
      seconds[j] += weight * z * z;
    }
  }
  for (std::size_t j = 0; j < size; ++j) {
    const double square = firsts[j] * firsts[j];
    tally.squared_error += share * square / size;
    tally.worst_mean = std::max(tally.worst_mean, std::abs(firsts[j]));
    tally.worst_sd = std::max(tally.worst_sd, std::abs(std::sqrt(seconds[j] - square) - 1));
  }
}

void report(const std::string& name, Study study) {
  const Problem plain = make_problem(name);
  const double share = 1.0 / study.seeds;
  Tally tally;
  for (study.options.seed = 1; study.options.seed <= study.seeds; ++study.options.seed) {
    const Problem problem = study.vary ? study.vary(plain, Random{~study.options.seed}) : plain;
    const std::clock_t start = std::clock();
    const Population run = sample_population(
        black_box(pointwise(problem.log_likelihood), problem.parameters), study.options);
    tally.seconds += share * (std::clock() - start) / CLOCKS_PER_SEC;
    add_moments(problem, run, share, tally);
    tally.evaluations += share * run.evaluations;
    const SummaryRow* worst = worst_rows(run.summary).ess_bulk;
    tally.ess += worst != nullptr ? share * worst->ess_bulk : 0;
    const double miss = run.log_evidence.value_or(HUGE_VAL) - problem.log_evidence;
    tally.worst_evidence = std::max(tally.worst_evidence, std::abs(miss));
    tally.squared_evidence_z += share * std::pow(miss / run.log_evidence_error.value_or(0), 2);
    tally.trusted += run.verdict.trusted;
    tally.by_chains += run.weights.empty();
  }
  const double n_eff = 1 / tally.squared_error;
  fmt::print("{:9}{:8.0f}{:10.0f}{:9.0f}{:7.0f}{:8.3f}{:7.3f}{:7.3f}{:7.3f}{:7.2f}{:8}{:7}\n", name,
             tally.evaluations, n_eff, 1000 * n_eff / tally.evaluations, tally.ess, tally.seconds,
             tally.worst_mean, tally.worst_sd, tally.worst_evidence,
             std::sqrt(tally.squared_evidence_z), tally.trusted, tally.by_chains);
  std::fflush(stdout);
}

void run_study(const std::vector<std::string>& words) {
  Study study;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--seeds") {
      study.seeds = std::stoul(words.at(++i));
    } else if (words[i] == "--budget") {
      study.options.max_evaluations = std::stoul(words.at(++i));
    } else if (words[i] == "--chains") {
      study.options.finish = Finish::kChains;
    } else if (words[i] == "--shuffled" || words[i] == "--rotated") {
      study.vary = words[i] == "--rotated" ? rotated : shuffled;
    } else {
      names.push_back(words[i]);
    }
  }
  fmt::print("{:50}worst error in       rms z\n", "");
  fmt::print(
      "problem     evals     n_eff per 1000    ESS seconds   mean     sd  log Z  log Z trusted "
      "chains\n");
  for (const std::string& name : names.empty() ? problem_names() : names) report(name, study);
}

}  // namespace
}  // namespace pushforward::benchmark

int main(int count, char** words) try {
  pushforward::with_threads(1, [&] {
    pushforward::benchmark::run_study({words + 1, words + count});
  });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
