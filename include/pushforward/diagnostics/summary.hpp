#pragma once

#include <span>
#include <string>
#include <vector>

#include "pushforward/target/draws.hpp"

namespace pushforward {

/// One element's posterior. ESS and R-hat are rank-normalised and split, as in Vehtari et al.
/// (2021), and NaN for a constant.
struct SummaryRow {
  std::string name;
  double mean = 0;
  double sd = 0;
  double q05 = 0;
  double q50 = 0;
  double q95 = 0;
  double mcse_mean = 0;
  double mcse_sd = 0;
  double ess_bulk = 0;
  double ess_tail = 0;
  double r_hat = 0;
};

/// A row for each column. `weights` is empty, or has one entry per draw, chain after chain.
std::vector<SummaryRow> summarize(const Draws& draws, std::span<const double> weights = {});

/// Whether a result can be used, with one piece of advice in plain words for each cause of doubt.
struct Verdict {
  bool trusted = true;
  std::vector<std::string> advice;
};

}  // namespace pushforward
