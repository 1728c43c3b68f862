#include "density/chain.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "density/support.hpp"
#include "numerics/stored.hpp"
#include "numerics/vector_math.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kChainRowsPerTask = 16 * kTileRows;
/// Networks see no number larger than this, so that they never extrapolate far.
constexpr double kLargestInput = 6;
/// Scores and innovations are cut here, where the density is nil, to stay in a float's range.
constexpr double kLargestScore = 1e12;

float as_input(double x) {
  return static_cast<float>(std::clamp(x, -kLargestInput, kLargestInput));
}

double within_range(double x) { return std::clamp(x, -kLargestScore, kLargestScore); }

/// The class whose cumulative probability passes u, in one row.
std::size_t pick_class(std::span<const Tile> probabilities, std::size_t row, double u) {
  std::size_t k = 0;
  while (k + 1 < probabilities.size() && (u -= probabilities[k][row]) > 0) ++k;
  return k;
}

}  // namespace

void Chain::lay_out_features() {
  first_feature_ = {0};
  for (const std::size_t j : order_) {
    first_feature_.push_back(first_feature_.back() +
                             std::max<std::size_t>(domain_[j].categories, 1));
  }
}

std::size_t Chain::output_count(std::size_t link) const {
  const std::size_t categories = domain_[order_[link]].categories;
  return categories > 0 ? categories : 3 * tiles::kLogisticComponents;
}

std::array<double, kTileRows> Chain::predict(std::size_t feature, const Walk& walk) const {
  std::array<double, kTileRows> prediction;
  prediction.fill(means_[feature]);
  for (std::size_t earlier = 0; earlier < feature; ++earlier) {
    const double slope = -whitening_(feature, earlier) / precision(feature);
    for (std::size_t r = 0; r < kTileRows; ++r) prediction[r] += slope * walk.centred[earlier][r];
  }
  return prediction;
}

Chain::Observed Chain::observe(std::size_t link, const Batch& points, std::size_t first,
                               Walk& walk) const {
  const std::size_t j = order_[link];
  const DomainAxis& axis = domain_[j];
  const std::size_t rows = std::min(kTileRows, points.size() - first);
  const std::size_t feature = first_feature_[link];
  Observed observed{};
  observed.slopes.fill(Lanes::all(1));
  if (axis.categories > 0) {
    const auto last = static_cast<double>(axis.categories - 1);
    for (std::size_t r = 0; r < rows; ++r) {
      const double label = axis.snap(points(first + r, j));
      const bool known = label >= 0 && label <= last;
      observed.value[r] = known ? static_cast<float>(label) : 0;
      observed.slope(r) = known ? 1 : 0;
      for (std::size_t k = 0; k < axis.categories; ++k) {
        const double centred = (static_cast<double>(k) == label ? 1 : 0) - means_[feature + k];
        walk.centred[feature + k][r] = centred;
        walk.input[2 * (feature + k)][r] = as_input(2 * centred);
      }
    }
    return observed;
  }
  const MonotoneSpline& margin = margins_->spline(j);
  const std::array<double, kTileRows> prediction = predict(feature, walk);
  for (std::size_t r = 0; r < rows; ++r) {
    const double x = axis.snap(points(first + r, j));
    MonotoneSpline::Point image = margin.at(x - axis.step / 2);
    if (axis.step > 0) {
      const double rise = std::max(1e-300, margin.at(x + axis.step / 2).y - image.y);
      image = {x, image.y + rise / 2, rise / axis.step};
      const double width = walk.rounded ? std::exp(unit_free(std::log(rise))) : rise;
      observed.half_width[r] = static_cast<float>(within_range(width / 2 * precision(feature)));
    }
    const double score = walk.rounded ? unit_free(within_range(image.y)) : within_range(image.y);
    const double innovation = (score - prediction[r]) * precision(feature);
    observed.value[r] = static_cast<float>(within_range(innovation));
    const bool in_range = std::max(std::abs(score), std::abs(innovation)) < kLargestScore;
    observed.slope(r) = in_range ? image.slope * precision(feature) : 0;
    walk.centred[feature][r] = std::clamp(score, -kLargestInput, kLargestInput) - means_[feature];
    walk.input[2 * feature][r] = as_input(score);
    walk.input[2 * feature + 1][r] = as_input(innovation);
  }
  return observed;
}

void Chain::judge(std::size_t link, const Tile& value, const Tile& half_width,
                  std::span<Tile> outputs, bool differentiate, Tile& log_likelihood) const {
  const DomainAxis& axis = domain_[order_[link]];
  if (axis.categories > 0) return judge_classes(value, outputs, log_likelihood);
  tiles::logistic_mixture(outputs, value, axis.step > 0 ? &half_width : nullptr, differentiate,
                          log_likelihood);
}

std::vector<double> Chain::log_density(const Batch& points) const {
  std::vector<double> values(points.size());
  parallel_ranges(points.size(), kChainRowsPerTask, [&](std::size_t first, std::size_t end) {
    Walk walk(first_feature_.back());
    for (; first < end; first += kTileRows) {
      for (std::size_t link = 0; link < dimension(); ++link) {
        const std::span<Tile> outputs = networks_[link].forward(walk.input, walk.workspace);
        Observed observed = observe(link, points, first, walk);
        vector_math::log(observed.slopes, observed.slopes);
        Tile conditional;
        judge(link, observed.value, observed.half_width, outputs, false, conditional);
        for (std::size_t r = 0; r < std::min(kTileRows, end - first); ++r) {
          values[first + r] += conditional[r] + observed.slope(r);
        }
      }
    }
  });
  return values;
}

void Chain::draw_link(std::size_t link, Batch& points, std::size_t first, Walk& walk,
                      Random& random) const {
  constexpr std::size_t kCount = tiles::kLogisticComponents;
  const std::size_t j = order_[link];
  const DomainAxis& axis = domain_[j];
  const std::size_t feature = first_feature_[link];
  const std::span<Tile> outputs = networks_[link].forward(walk.input, walk.workspace);
  const std::span<Tile> classes = axis.categories > 0 ? outputs : outputs.first(kCount);
  tiles::softmax(classes);
  const std::array<double, kTileRows> prediction = predict(feature, walk);
  for (std::size_t r = 0; r < std::min(kTileRows, points.size() - first); ++r) {
    const std::size_t k = pick_class(classes, r, random.uniform());
    auto x = static_cast<double>(k);
    if (axis.categories == 0) {
      const double u = random.uniform();
      const double log_precision = std::clamp(outputs[2 * kCount + k][r], tiles::kLeastLogPrecision,
                                              tiles::kMostLogPrecision);
      const double innovation =
          outputs[kCount + k][r] + std::log(u / (1 - u)) * std::exp(-log_precision);
      x = margins_->spline(j).inverse(prediction[r] + innovation / precision(feature)).x;
    }
    points(first + r, j) = axis.step > 0 ? axis.snap(x) + axis.step * (random.uniform() - 0.5) : x;
  }
}

Batch Chain::draw(std::size_t count, Random random) const {
  Batch points(count, dimension());
  parallel_ranges(count, kChainRowsPerTask, [&](std::size_t first, std::size_t end) {
    Walk walk(first_feature_.back());
    Random stream = random.split(first);
    for (; first < end; first += kTileRows) {
      for (std::size_t link = 0; link < dimension(); ++link) {
        draw_link(link, points, first, walk, stream);
        observe(link, points, first, walk);
      }
    }
  });
  return points;
}

Archive Chain::save() const {
  Archive archive;
  archive.put_text("kind", "chain");
  archive.put_children("domain", save_domain(domain_));
  archive.put("order", std::vector<double>(order_.begin(), order_.end()));
  archive.put_child("margins", margins_->save());
  archive.put("means", means_);
  archive.put("whitening", to_array(whitening_));
  std::vector<Archive> networks;
  for (const Network& network : networks_) networks.push_back(network.save());
  archive.put_children("networks", std::move(networks));
  return archive;
}

Chain::Chain(const Archive& archive)
    : domain_(load_domain(archive.children("domain"))),
      order_(archive.indices("order", domain_.size())),
      margins_(MarginMap::load(archive.child("margins"))) {
  const std::vector<Archive>& networks = archive.children("networks");
  bool sound = order_.size() == dimension() && networks.size() == dimension() &&
               margins_->dimension() == dimension();
  for (std::size_t j = 0; sound && j < dimension(); ++j) {
    sound = std::count(order_.begin(), order_.end(), j) == 1 &&
            domain_[j].categories <= archive.array("means").size();
  }
  if (!sound) throw InputError("the parts of the stored conditionals do not fit together");
  lay_out_features();
  const std::size_t features = first_feature_.back();
  means_ = finite_numbers(archive, "means", features);
  const std::vector<double> whitening = finite_numbers(archive, "whitening", features * features);
  whitening_ = Matrix(features, features);
  std::copy(whitening.begin(), whitening.end(), whitening_.values().begin());
  for (std::size_t link = 0; link < dimension(); ++link) {
    if (precision(first_feature_[link]) <= 0) throw InputError("a stored scale is not positive");
    networks_.push_back(
        Network::load(networks[link], 2 * first_feature_[link], output_count(link)));
  }
}

}  // namespace pushforward
