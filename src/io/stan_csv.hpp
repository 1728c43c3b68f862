#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "pushforward/io/run.hpp"

// Stan's CSV layout: one file for each chain.
namespace pushforward {

/// Our column of importance weights, which no other reader knows.
inline constexpr const char* kWeightColumn = "weight__";

struct StatisticName {
  const char* arviz;
  const char* stan;
};
inline constexpr StatisticName kStatisticNames[] = {{"lp", "lp__"},
                                                    {"acceptance_rate", "accept_stat__"},
                                                    {"step_size", "stepsize__"},
                                                    {"tree_depth", "treedepth__"},
                                                    {"n_steps", "n_leapfrog__"},
                                                    {"diverging", "divergent__"},
                                                    {"energy", "energy__"}};

/// Writes some draws of a run as chains.
class StanCsvWriter {
 public:
  /// `picks` has the draw to put in each row, chain after chain. Empty, it is each draw once, with
  /// its weight if it has one.
  StanCsvWriter(const SavedRun& run, std::vector<std::size_t> picks);

  void write_chain(std::size_t chain, const TextSink& sink) const;
  /// The JSON that cmdstanpy 2 reads in place of the comments.
  void write_configuration(const std::vector<std::string>& files, const TextSink& sink) const;

 private:
  void add_column(const std::string& name, std::span<const double> values);
  std::string algorithm() const;
  std::string preamble(std::size_t chain) const;

  const SavedRun& run_;
  std::vector<std::size_t> picks_;
  std::string header_;
  /// An empty one is all zero.
  std::vector<std::span<const double>> columns_;
  std::size_t statistics_ = 0;
  std::uint64_t data_hash_;
};

/// Fills the draws, statistics, weights and notes. Saved warm-up draws are left out.
SavedRun read_stan_csv(const std::vector<std::string>& paths);

}  // namespace pushforward
