#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "estimators/calibration_features.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kResamples = 32;
/// The least unit of a summary, as a share of its size, for those that resampling leaves alone.
constexpr double kLeastRelativeUnit = 0.01;

/// Blocks of about √rows, so that a series keeps its dependence. Arrays of one length stay aligned.
Data resample_blocks(const Data& measured, Random random) {
  Data resampled;
  for (const auto& [name, array] : measured) {
    const std::size_t length = array.shape().empty() ? 1 : array.shape()[0];
    const auto block = static_cast<std::size_t>(std::sqrt(length));
    Random picks = random;
    std::vector<double> values;
    while (values.size() < array.size()) {
      const std::size_t width = array.size() / length;
      const auto rows = array.values().subspan(picks.below(length - block + 1) * width);
      values.insert(values.end(), rows.begin(), rows.begin() + block * width);
    }
    values.resize(array.size());
    resampled.emplace(name, Array(array.shape(), std::move(values)));
  }
  return resampled;
}

class SummaryFeatures final : public DataFeatures {
 public:
  SummaryFeatures(Summaries summaries, Data measured, Random random)
      : summaries_(std::move(summaries)), measured_(std::move(measured)) {
    const std::vector<double> centre = summaries_(measured_);
    if (centre.empty()) throw InputError("the summaries are empty");
    units_.resize(centre.size());
    for (std::size_t r = 0; r < kResamples; ++r) {
      const std::vector<double> values = of(resample_blocks(measured_, random.split(r)));
      for (std::size_t k = 0; k < size(); ++k) {
        if (std::isfinite(values[k])) units_[k] += std::pow(values[k] - centre[k], 2) / kResamples;
      }
    }
    for (std::size_t k = 0; k < size(); ++k) {
      if (!std::isfinite(centre[k])) {
        throw InputError(fmt::format("summary {} of the measured data is {}", k + 1, centre[k]));
      }
      if (units_[k] == 0) units_[k] = std::pow(kLeastRelativeUnit * centre[k], 2);
      units_[k] = std::sqrt(size() * (units_[k] > 0 ? units_[k] : 1));
    }
  }

  std::size_t size() const override { return units_.size(); }

  void measure(std::span<const Lanes> generated, std::size_t live,
               std::span<Lanes> features) const override {
    for (std::size_t lane = 0; lane < live; ++lane) {
      const std::optional<Data> simulated = like_measured(generated, lane);
      const std::vector<double> values =
          simulated ? of(*simulated) : std::vector<double>(size(), NAN);
      for (std::size_t k = 0; k < size(); ++k) features[k][lane] = values[k] / units_[k];
    }
  }

 private:
  std::vector<double> of(const Data& data) const {
    std::vector<double> values = summaries_(data);
    if (values.size() != size()) {
      throw InputError(fmt::format("there are {} summaries of the measured data, but {} of others",
                                   size(), values.size()));
    }
    return values;
  }

  /// With the same shapes and the same values missing. Empty if the simulation failed.
  std::optional<Data> like_measured(std::span<const Lanes> generated, std::size_t lane) const {
    Data data;
    for (const auto& [name, array] : measured_) {
      std::vector<double> values(array.size(), NAN);
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (std::isnan(array[i])) continue;
        values[i] = generated[i][lane];
        if (!std::isfinite(values[i])) return {};
      }
      generated = generated.subspan(array.size());
      data.emplace(name, Array(array.shape(), std::move(values)));
    }
    return data;
  }

  Summaries summaries_;
  Data measured_;
  std::vector<double> units_;
};

}  // namespace

std::unique_ptr<const DataFeatures> summary_features(Summaries summaries, const Data& measured,
                                                     Random random) {
  return std::make_unique<SummaryFeatures>(std::move(summaries), measured, random);
}

}  // namespace pushforward
