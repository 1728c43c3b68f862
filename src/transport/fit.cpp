#include "pushforward/transport/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "pushforward/transport/affine.hpp"
#include "pushforward/transport/affine_fit.hpp"
#include "pushforward/transport/composed.hpp"
#include "pushforward/transport/margins.hpp"
#include "transport/columns.hpp"
#include "transport/framed.hpp"
#include "transport/term_search.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kMostLayers = 8;
// With fewer draws than this a nonlinear layer is noise.
constexpr std::size_t kFewestLayerDraws = 96;
// The first look at every row may take this share of a term search's work.
constexpr double kFirstScanShare = 0.2;
// Multiplications for each coordinate of each draw: to fit margins, and, times the dimension plus
// ten, a framed map.
constexpr double kMarginWork = 1500;
constexpr double kFrameWork = 3000;

// How many draws, and which parents, a term search can afford.
struct SearchSize {
  std::size_t draws = 0;
  std::vector<std::size_t> parents;
};

SearchSize affordable_search(const Batch& draws, const MapOptions& options) {
  const std::size_t dimension = draws.dimension();
  const double pairs = kFirstScanShare * options.work / (kScanWork * dimension);
  SearchSize size{.parents = options.parents};
  std::erase_if(size.parents, [&](std::size_t j) { return j >= dimension; });
  if (pairs >= 2.0 * kFewestLayerDraws * dimension) {
    size.parents.resize(dimension);
    std::iota(size.parents.begin(), size.parents.end(), 0);
  } else if (pairs < 1.0 * kFewestLayerDraws * size.parents.size()) {
    size.parents.resize(static_cast<std::size_t>(pairs) / kFewestLayerDraws);
  }
  if (!size.parents.empty())
    size.draws = std::min<double>(pairs / size.parents.size(), draws.size());
  return size;
}

Batch standardised_draws(const TrainingSet& training, MapPointer& map) {
  auto [means, scales] = means_and_scales(training);
  map = diagonal_map(std::move(means), std::move(scales));
  Batch z = training.draws;
  map_forward(*map, z);
  return z;
}

// Centres each coordinate, and scales it to unit variance.
Batch standardised_draws(Batch draws, const std::vector<double>& weights) {
  MapPointer map;
  return standardised_draws({std::move(draws), weights}, map);
}

// About what a nonlinear layer could gain on an affine map, in nats per draw: from how well the
// parents' bends predict its residuals, and the parents predict their squares. It costs a few
// passes over the draws, and on most posteriors that is the end of the matter.
double nonlinear_promise(const TrainingSet& training, const TransportMap& affine,
                         std::span<const std::size_t> parents, double independence) {
  const Batch z = standardised_draws(training.draws, training.weights);
  std::vector<Column> lines;
  std::vector<Column> bends;
  for (const std::size_t parent : parents) {
    const Column& line = lines.emplace_back(column_of(z, parent));
    bends.push_back(column_product(line, line));
  }
  Batch residuals = training.draws;
  map_forward(affine, residuals);
  Batch squares = residuals;
  for (Lanes& lanes : squares.lanes()) {
    for (double& value : lanes.values) value = std::abs(value);
  }

  const auto correlations = [&](Batch effects, std::span<const Column> causes) {
    Batch beside = side_by_side(causes);
    beside.resize(z.size());
    return lane_algebra::sum_of_outer_products(
        standardised_draws(std::move(effects), training.weights),
        scale_points(standardised_draws(std::move(beside), training.weights),
                     as_column(training.weights)));
  };
  const std::array<Matrix, 2> tables = {correlations(std::move(residuals), bends),
                                        correlations(std::move(squares), lines)};
  // The largest of so many squared correlations would often come to this by chance.
  const double chance =
      (6 + 2 * std::log(parents.size())) / (independence * effective_size(training));
  double promise = 0;
  for (std::size_t k = 0; k < z.dimension(); ++k) {
    double largest = 0;
    for (const Matrix& table : tables) {
      for (const double value : table.row(k)) largest = std::max(largest, value * value);
    }
    if (largest > chance) promise += largest;
  }
  return promise;
}

// Stacks nonlinear layers. Each is the best of its rivals on held-out draws, with an affine map
// after it.
class LayerStack {
 public:
  LayerStack(Split data, std::vector<std::size_t> parents, const MapOptions& options)
      : data_(std::move(data)),
        parents_(std::move(parents)),
        options_(options),
        work_(options.work) {}

  std::vector<MapPointer> grow() {
    std::vector<MapPointer> layers;
    while (layers.size() < kMostLayers && work_ > 0) {
      const MapPointer layer = best_layer();
      if (!layer) break;
      layers.push_back(layer);
      data_ = {pushed(std::move(data_.fit), *layer), pushed(std::move(data_.held_out), *layer)};
    }
    return layers;
  }

 private:
  MapPointer best_layer() {
    const AffineOptions affine{.work = options_.work / kMostLayers};
    const Score plain(fit_affine_map(data_.fit, affine), data_);
    MapPointer best;
    double best_gain = options_.least_gain;
    for (const MapPointer& layer : {sparse_layer(), framed_layer(), margin_layer()}) {
      if (!layer) continue;
      const MapPointer whole = compose({layer, fit_affine_map(pushed(data_.fit, *layer), affine)});
      const double gain = Score(whole, data_).gain_over(plain, 1);
      if (gain > best_gain) {
        best_gain = gain;
        best = layer;
      }
    }
    return best;
  }

  // Takes `work` for each coordinate of each draw from the budget, if that much is left.
  bool spend(double work) {
    work *= static_cast<double>(data_.fit.draws.size() * data_.fit.draws.dimension());
    if (work > work_) return false;
    work_ -= work;
    return true;
  }

  MapPointer sparse_layer() {
    MapPointer standardise;
    const Batch z = standardised_draws(data_.fit, standardise);
    std::vector<Row> rows = search_terms(
        z, data_.fit.weights, {.parents = parents_, .independence = options_.independence}, work_);
    if (rows.empty()) return nullptr;
    return compose({standardise, triangular_map(z.dimension(), std::move(rows))});
  }

  MapPointer framed_layer() {
    if (!spend(kFrameWork * (data_.fit.draws.dimension() + 10))) return nullptr;
    const FramedMap rough = improve(gaussian_frame(data_.fit), data_, Search::kAllFrames);
    return improve(rough, data_, Search::kTerms).map();
  }

  MapPointer margin_layer() {
    return spend(kMarginWork) ? fit_margins(data_.fit.draws, data_.fit.weights) : nullptr;
  }

  Split data_;
  std::vector<std::size_t> parents_;
  const MapOptions& options_;
  double work_;
};

}  // namespace

MapPointer fit_map(const TrainingSet& training, const MapOptions& options) {
  check_training(training);
  const AffineOptions affine_options{.work = options.work, .separate = options.separate};
  MapPointer affine = fit_affine_map(training, affine_options);
  SearchSize size = affordable_search(training.draws, options);
  if (size.draws < kFewestLayerDraws || !options.separate.empty()) return affine;

  Split data = split(training, size.draws);
  if (options.least_gain > 0 && nonlinear_promise(data.fit, *affine, size.parents,
                                                  options.independence) < options.least_gain) {
    return affine;
  }
  std::vector<MapPointer> layers =
      LayerStack(std::move(data), std::move(size.parents), options).grow();
  if (layers.empty()) return affine;
  layers.push_back(fit_affine_map(pushed(training, *compose(layers)), affine_options));
  return compose(layers);
}

}  // namespace pushforward
