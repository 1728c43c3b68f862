#include "pushforward/transport/gaussian_mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "numerics/linalg.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"
#include "transport/mixture_kernels.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kMixtureBlocksPerTask = 64;

/// A packed component given the known coordinates, with the log of its weight.
///
/// Its log density is -|W (x - mean)|² / 2, so the conditional is a least-squares problem in the
/// `unknown` columns of W. Taking them last to first makes the inverse of R a lower factor.
GaussianMixture::Component condition_component(const double* packed, std::span<const double> point,
                                               std::span<const std::size_t> unknown) {
  const std::size_t d = point.size();
  const std::size_t m = unknown.size();
  const double* mean = packed + 1;
  Matrix system(d + 1, m + 1);  // The spare row makes R square.
  const double* row = mean + d;
  for (std::size_t i = 0; i < d; row += ++i) {
    for (std::size_t k = 0; k < m && unknown[k] <= i; ++k) system(i, m - 1 - k) = row[unknown[k]];
    for (std::size_t j = 0; j <= i; ++j) {
      if (!std::isnan(point[j])) system(i, m) -= row[j] * (point[j] - mean[j]);
    }
  }
  const Matrix r = qr_factor(system);
  Matrix lower(m, m);
  std::vector<double> target(m);
  double log_weight = packed[0] - 0.5 * r(m, m) * r(m, m);
  for (std::size_t k = 0; k < m; ++k) {
    for (std::size_t l = 0; l <= k; ++l) lower(k, l) = r(m - 1 - k, m - 1 - l);
    target[k] = r(m - 1 - k, m);
    log_weight -= std::log(lower(k, k));
  }
  std::vector<double> centre = solve_lower(lower, target);
  for (std::size_t k = 0; k < m; ++k) centre[k] += mean[unknown[k]];
  return {log_weight, std::move(centre), solve_lower(lower, identity_matrix(m))};
}

}  // namespace

GaussianMixture::GaussianMixture(std::vector<Component> components)
    : components_(std::move(components)) {
  if (components_.empty()) throw InputError("a Gaussian mixture needs a component");
  double total = 0;
  for (const Component& component : components_) total += component.weight;
  // Scaling again would change the last digits of a mixture that was saved.
  if (std::abs(total - 1) < 1e-12) total = 1;
  const std::size_t d = dimension();
  for (Component& component : components_) {
    if (component.mean.size() != d || component.factor.rows() != d) {
      throw InputError("the components of a Gaussian mixture differ in dimension");
    }
    double constant = std::log(component.weight /= total);
    for (std::size_t i = 0; i < d; ++i) {
      constant -= std::log(component.factor(i, i)) + 0.5 * std::log(2 * std::numbers::pi);
    }
    packed_.push_back(constant);
    packed_.insert(packed_.end(), component.mean.begin(), component.mean.end());
    const Matrix inverse = solve_lower(component.factor, identity_matrix(d));
    for (std::size_t i = 0; i < d; ++i) {
      packed_.insert(packed_.end(), inverse.row(i).begin(), inverse.row(i).begin() + i + 1);
    }
  }
  if (!std::all_of(packed_.begin(), packed_.end(), [](double x) { return std::isfinite(x); })) {
    throw InputError("a Gaussian mixture needs finite numbers, and positive weights and scales");
  }
}

Lanes GaussianMixture::log_terms(std::span<const Lanes> point, std::span<Lanes> terms,
                                 std::span<Lanes> scratch) const {
  return mixture_log_terms(packed_, point, terms, scratch);
}

void GaussianMixture::log_density(const Batch& points, std::span<double> values) const {
  const std::size_t tasks = (points.blocks() + kMixtureBlocksPerTask - 1) / kMixtureBlocksPerTask;
  parallel_for(tasks, [&](std::size_t task) {
    std::vector<Lanes> terms(components_.size());
    std::vector<Lanes> scratch(dimension());
    const std::size_t end = std::min(points.blocks(), (task + 1) * kMixtureBlocksPerTask);
    for (std::size_t b = task * kMixtureBlocksPerTask; b < end; ++b) {
      const Lanes result = log_terms(points.block(b), terms, scratch);
      std::copy_n(result.values.begin(), std::min(kLanes, points.size() - b * kLanes),
                  &values[b * kLanes]);
    }
  });
}

void GaussianMixture::draw(Random random, Batch& points) const {
  std::vector<double> cumulative;
  for (const Component& component : components_) cumulative.push_back(component.weight);
  std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
  random.fill_normal(points.lanes());
  for (std::size_t n = 0; n < points.size(); ++n) {
    const auto chosen =
        std::upper_bound(cumulative.begin(), cumulative.end() - 1, random.uniform());
    const Component& component = components_[chosen - cumulative.begin()];
    for (std::size_t i = dimension(); i-- > 0;) {
      double offset = 0;
      for (std::size_t j = 0; j <= i; ++j) offset += component.factor(i, j) * points(n, j);
      points(n, i) = component.mean[i] + offset;
    }
  }
}

GaussianMixture GaussianMixture::conditional(std::span<const double> point) const {
  std::vector<std::size_t> unknown;
  for (std::size_t j = 0; j < dimension(); ++j) {
    if (std::isnan(point[j])) unknown.push_back(j);
  }
  std::vector<Component> parts;
  double largest = -HUGE_VAL;
  for (std::size_t first = 0; first < packed_.size(); first += packed_component_size(dimension())) {
    parts.push_back(condition_component(&packed_[first], point, unknown));
    largest = std::max(largest, parts.back().weight);
  }
  for (Component& part : parts) part.weight = std::exp(part.weight - largest);
  std::erase_if(parts, [](const Component& part) { return !(part.weight > 1e-12); });
  return GaussianMixture(std::move(parts));
}

Archive GaussianMixture::save() const {
  std::vector<Archive> children(components_.size());
  for (std::size_t k = 0; k < children.size(); ++k) {
    const std::span<const double> factor = components_[k].factor.values();
    children[k].put("weight", components_[k].weight);
    children[k].put("mean", components_[k].mean);
    children[k].put("factor", std::vector<double>(factor.begin(), factor.end()));
  }
  Archive archive;
  archive.put_children("components", std::move(children));
  return archive;
}

GaussianMixture GaussianMixture::load(const Archive& archive) {
  std::vector<Component> components;
  for (const Archive& child : archive.children("components")) {
    const std::size_t d = child.array("mean").size();
    const std::vector<double> factor = child.numbers("factor", d * d);
    components.push_back({child.number("weight"), child.numbers("mean", d), Matrix(d, d)});
    std::copy(factor.begin(), factor.end(), components.back().factor.values().begin());
  }
  return GaussianMixture(std::move(components));
}

}  // namespace pushforward
