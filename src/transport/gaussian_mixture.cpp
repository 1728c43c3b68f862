#include "pushforward/transport/gaussian_mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <utility>

#include "numerics/linalg.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"
#include "transport/mixture_kernels.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kMixtureBlocksPerTask = 64;

/// The Cholesky factor of the component's covariance, with its coordinates in another order.
std::optional<Matrix> reordered_factor(const Matrix& factor, std::span<const std::size_t> order) {
  Matrix covariance(order.size(), order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const auto row = factor.row(order[i]).first(std::min(order[i], order[j]) + 1);
      covariance(i, j) = covariance(j, i) =
          std::inner_product(row.begin(), row.end(), factor.row(order[j]).begin(), 0.0);
    }
  }
  return cholesky(covariance);
}

/// Conditions on the coordinates order[0], ..., order[known - 1]. The weight is left as its log.
GaussianMixture::Component condition_component(const GaussianMixture::Component& component,
                                               std::span<const double> point,
                                               std::span<const std::size_t> order,
                                               std::size_t known) {
  const std::optional<Matrix> factor = reordered_factor(component.factor, order);
  if (!factor) throw Error("a Gaussian component is too thin to condition");
  const std::size_t unknown = order.size() - known;
  GaussianMixture::Component result{std::log(component.weight), {}, Matrix(unknown, unknown)};
  std::vector<double> noise;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const std::span<const double> row = factor->row(i);
    const double expected =
        std::inner_product(noise.begin(), noise.end(), row.begin(), component.mean[order[i]]);
    if (i < known) {
      noise.push_back((point[order[i]] - expected) / row[i]);
      result.weight -= 0.5 * noise[i] * noise[i] + std::log(row[i]);
    } else {
      result.mean.push_back(expected);
      std::copy_n(row.begin() + known, unknown, result.factor.row(i - known).begin());
    }
  }
  return result;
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
  std::vector<std::size_t> order(dimension());
  std::iota(order.begin(), order.end(), 0);
  const auto is_known = [&](std::size_t j) { return !std::isnan(point[j]); };
  const std::size_t known =
      std::stable_partition(order.begin(), order.end(), is_known) - order.begin();
  std::vector<Component> parts;
  double largest = -HUGE_VAL;
  for (const Component& component : components_) {
    parts.push_back(condition_component(component, point, order, known));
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
