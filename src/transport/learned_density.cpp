#include "pushforward/transport/learned_density.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "numerics/vector_math.hpp"
#include "pushforward/numerics/error.hpp"
#include "transport/columns.hpp"
#include "transport/student.hpp"

namespace pushforward {
namespace {

// A mixture has two parts for each component: through its own reference, then the heavy tail.
constexpr std::size_t kPartsPerComponent = 2;
constexpr double kTailHeaviness = 0.5;

// Lets change(component, points, indices) change the points that belong to each component.
template <class Change>
void by_component(std::span<const std::size_t> owners, std::size_t components, Batch& points,
                  const Change& change) {
  std::vector<std::vector<std::size_t>> members(components);
  for (std::size_t i = 0; i < owners.size(); ++i) members[owners[i]].push_back(i);
  for (std::size_t k = 0; k < components; ++k) {
    if (members.size() == 1) return change(k, points, members[k]);
    Batch own = points.select(members[k]);
    change(k, own, members[k]);
    for (std::size_t i = 0; i < own.size(); ++i) points.copy_point(members[k][i], own, i);
  }
}

Column half_squared_norms(const Batch& points) {
  Column halves(points.blocks());
  for (std::size_t b = 0; b < halves.size(); ++b) {
    halves[b] = lane_algebra::dot(points.block(b), points.block(b));
    for (double& half : halves[b].values) half /= 2;
  }
  return halves;
}

// The log density of a t, plus `constant`, at points of these half squared norms.
Column student_log_densities(Column halves, double heaviness, std::size_t dimension,
                             double constant) {
  double factor = -1;
  if (heaviness > 0) {
    lane_algebra::combine(Lanes::all(2 * heaviness), halves, Lanes{}, halves);
    vector_math::log1p(halves, halves);
    factor = -(dimension + 1 / heaviness) / 2;
  }
  constant +=
      student_constant(heaviness, dimension) - dimension * std::log(2 * std::numbers::pi) / 2;
  for (Lanes& lanes : halves) {
    for (double& value : lanes.values) value = constant + factor * value;
  }
  return halves;
}

// A t is a normal of random scale. This draws the scale, given `dimension` coordinates of it.
double student_scale(double heaviness, std::size_t dimension, double half_squared_norm,
                     Random& random) {
  if (heaviness == 0) return 1;
  const double shape = 1 / (2 * heaviness);
  return std::sqrt((shape + half_squared_norm) / random.gamma(shape + dimension / 2.0));
}

// Turns logarithms into shares of their sum, and returns that sum's logarithm.
Lanes normalise_logs(std::span<Lanes> terms) {
  Lanes largest = Lanes::all(std::numeric_limits<double>::lowest());
  for (const Lanes& term : terms) {
    for (std::size_t l = 0; l < kLanes; ++l) largest[l] = std::max(largest[l], term[l]);
  }
  // Far smaller shares would be lost in the sum, and would take the slow path of exp.
  constexpr double kLeastLogShare = -600;
  for (Lanes& term : terms) {
    for (std::size_t l = 0; l < kLanes; ++l)
      term[l] = std::max(term[l] - largest[l], kLeastLogShare);
  }
  vector_math::exp(terms, terms);
  Lanes sum;
  for (const Lanes& term : terms) {
    for (std::size_t l = 0; l < kLanes; ++l) sum[l] += term[l];
  }
  for (Lanes& term : terms) {
    for (std::size_t l = 0; l < kLanes; ++l) term[l] /= sum[l];
  }
  vector_math::log({&sum, 1}, {&sum, 1});
  for (std::size_t l = 0; l < kLanes; ++l) sum[l] += largest[l];
  return sum;
}

}  // namespace

struct LearnedDensity::Shares {
  Batch of_parts;
  std::vector<double> log_densities;
};

LearnedDensity::LearnedDensity(std::vector<Component> components, double tail_share)
    : components_(std::move(components)), tail_share_(tail_share) {
  double total = 0;
  for (const auto& [weight, map, heaviness] : components_) {
    if (!map || !(weight > 0 && heaviness >= 0 && heaviness <= 1) ||
        map->dimension() != dimension()) {
      throw InputError(
          "a mixture's components need positive weights, heavinesses "
          "from 0 to 1, and maps of one dimension");
    }
    total += weight;
  }
  if (!(total > 0 && std::isfinite(total) && tail_share >= 0 && tail_share < 1)) {
    throw InputError("a mixture needs a component, finite weights and a tail share in [0, 1)");
  }
  for (Component& component : components_) component.weight /= total;
}

LearnedDensity::LearnedDensity(MapPointer map, double tail_share)
    : LearnedDensity(std::vector<Component>{{1, std::move(map)}}, tail_share) {}

std::string LearnedDensity::describe() const {
  return components_.size() == 1 ? components_[0].map->describe()
                                 : fmt::format("mixture of {} maps", components_.size());
}

void LearnedDensity::check_dimension(const Batch& points) const {
  if (points.dimension() == dimension()) return;
  throw InputError(fmt::format("the points have {} coordinates, but the map has {}",
                               points.dimension(), dimension()));
}

const MapPointer& LearnedDensity::heaviest_map() const {
  return std::ranges::max_element(components_, {}, &Component::weight)->map;
}

const MapPointer& LearnedDensity::bijection() const {
  if (components_.size() == 1) return components_[0].map;
  throw InputError(fmt::format("a {} is not a bijection; use one of its components", describe()));
}

Batch LearnedDensity::forward(Batch points) const {
  check_dimension(points);
  map_forward(*bijection(), points);
  return points;
}

Batch LearnedDensity::inverse(Batch points) const {
  check_dimension(points);
  map_inverse(*bijection(), points);
  return points;
}

LearnedDensity::Shares LearnedDensity::shares(const Batch& points) const {
  check_dimension(points);
  Shares shares{Batch(points.size(), kPartsPerComponent * components_.size()), {}};
  for (std::size_t k = 0; k < components_.size(); ++k) {
    Batch reference = points;
    const Column log_determinants = as_column(map_forward(*components_[k].map, reference));
    const Column halves = half_squared_norms(reference);
    const double weight = components_[k].weight;
    std::array<Column, kPartsPerComponent> parts = {
        student_log_densities(halves, components_[k].heaviness, dimension(),
                              std::log(weight * (1 - tail_share_))),
        student_log_densities(halves, tail_share_ > 0 ? kTailHeaviness : 0, dimension(),
                              std::log(weight * tail_share_))};
    for (std::size_t part = 0; part < kPartsPerComponent; ++part) {
      lane_algebra::add_multiple(Lanes::all(1), log_determinants, parts[part]);
      for (std::size_t b = 0; b < halves.size(); ++b) {
        shares.of_parts.block(b)[kPartsPerComponent * k + part] = parts[part][b];
      }
    }
  }
  for (std::size_t b = 0; b < points.blocks(); ++b) {
    const Lanes sums = normalise_logs(shares.of_parts.block(b));
    shares.log_densities.insert(shares.log_densities.end(), sums.values.begin(), sums.values.end());
  }
  shares.log_densities.resize(points.size());
  return shares;
}

std::vector<double> LearnedDensity::log_density(const Batch& points) const {
  return shares(points).log_densities;
}

Batch LearnedDensity::responsibilities(const Batch& points) const {
  const Batch parts = shares(points).of_parts;
  Batch sums(points.size(), components_.size());
  for (std::size_t i = 0; i < parts.lanes().size(); ++i) {
    Lanes& sum = sums.lanes()[i / kPartsPerComponent];
    for (std::size_t l = 0; l < kLanes; ++l) sum[l] += parts.lanes()[i][l];
  }
  return sums;
}

Batch LearnedDensity::sample(std::size_t count, Random random) const {
  Batch normals(count, dimension());
  random.fill_normal(normals.lanes());
  std::vector<double> uniforms(count);
  for (double& uniform : uniforms) uniform = random.uniform();
  return sample(uniforms, std::move(normals));
}

Batch LearnedDensity::sample(std::span<const double> uniforms, Batch normals) const {
  check_dimension(normals);
  std::vector<std::size_t> owners(normals.size());
  std::vector<double> scales(normals.size(), 1);
  for (std::size_t i = 0; i < owners.size(); ++i) {
    double rest = uniforms[i];
    std::size_t& k = owners[i];
    while (k + 1 < components_.size() && rest > components_[k].weight) {
      rest -= components_[k++].weight;
    }
    // What is left of the number is uniform again, and its digits seed the scale.
    const bool in_tail = rest < tail_share_ * components_[k].weight;
    Random random{std::bit_cast<std::uint64_t>(uniforms[i])};
    scales[i] = student_scale(in_tail ? kTailHeaviness : components_[k].heaviness, 0, 0, random);
  }
  Batch points = scale_points(std::move(normals), as_column(scales));
  by_component(owners, components_.size(), points, [this](std::size_t k, Batch& own, const auto&) {
    map_inverse(*components_[k].map, own);
  });
  return points;
}

Batch LearnedDensity::perturb(const Batch& points, double step, Random random) const {
  const Batch parts = shares(points).of_parts;
  std::vector<std::size_t> owners(points.size());
  std::vector<double> heaviness(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    std::size_t part = 0;
    for (double rest = random.uniform(); part + 1 < parts.dimension(); ++part) {
      if ((rest -= parts(i, part)) < 0) break;
    }
    owners[i] = part / kPartsPerComponent;
    const bool in_tail = tail_share_ > 0 && part % kPartsPerComponent == 1;
    heaviness[i] = in_tail ? kTailHeaviness : components_[owners[i]].heaviness;
  }

  const auto move = [&](std::size_t k, Batch& own, std::span<const std::size_t> indices) {
    map_forward(*components_[k].map, own);
    const Column halves = half_squared_norms(own);
    Batch noise(own.size(), dimension());
    random.fill_normal(noise.lanes());
    for (std::size_t b = 0; b < own.blocks(); ++b) {
      Lanes sizes = Lanes::all(step);
      for (std::size_t l = 0; l < kLanes && b * kLanes + l < own.size(); ++l) {
        sizes[l] *=
            student_scale(heaviness[indices[b * kLanes + l]], dimension(), halves[b][l], random);
      }
      lane_algebra::combine(sizes, noise.block(b), Lanes::all(std::sqrt(1 - step * step)),
                            own.block(b));
    }
    map_inverse(*components_[k].map, own);
  };
  Batch moved = points;
  by_component(owners, components_.size(), moved, move);
  return moved;
}

Archive LearnedDensity::save() const {
  std::vector<double> weights;
  std::vector<Archive> maps;
  std::vector<double> heavinesses;
  for (const auto& [weight, map, heaviness] : components_) {
    weights.push_back(weight);
    heavinesses.push_back(heaviness);
    maps.push_back(map->save());
  }
  Archive archive;
  archive.put("weights", std::move(weights));
  archive.put("heavinesses", std::move(heavinesses));
  archive.put_children("maps", std::move(maps));
  archive.put("tail_share", tail_share_);
  return archive;
}

LearnedDensity LearnedDensity::load(const Archive& archive) {
  const std::vector<Archive>& maps = archive.children("maps");
  std::vector<Component> components;
  const std::vector<double> weights = archive.numbers("weights", maps.size());
  const std::vector<double> heavinesses = archive.numbers("heavinesses", maps.size());
  components.reserve(maps.size());
  for (std::size_t k = 0; k < maps.size(); ++k)
    components.push_back({weights[k], load_map(maps[k]), heavinesses[k]});
  return LearnedDensity(std::move(components), archive.number("tail_share"));
}

}  // namespace pushforward
