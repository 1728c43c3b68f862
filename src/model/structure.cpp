#include "model/structure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/sites.hpp"
#include "model/supports.hpp"
#include "pushforward/numerics/hash.hpp"

namespace pushforward {
namespace {

/// More coordinates than this in one statement are a level of the hierarchy, or the states of a
/// chain, rather than hyperparameters.
constexpr std::size_t kMostHyperparameters = 64;

template <typename Value>
std::uint64_t hash_values(std::span<const Value> values, std::uint64_t seed) {
  return hash_bytes({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, seed);
}

std::uint64_t hash_node(const Node& node, std::span<const std::uint64_t> arguments) {
  const std::uint64_t seed = hash_values(arguments, node.size * 256 + static_cast<int>(node.op));
  if (const auto* array = std::get_if<Array>(&node.detail)) {
    return hash_numbers(array->values(), seed);
  }
  if (std::holds_alternative<std::shared_ptr<const Positions>>(node.detail)) {
    return hash_values<std::uint32_t>(node.positions(), seed);
  }
  if (node.op == Op::kApply) return hash_bytes(node.primitive().name, seed);
  if (node.op == Op::kCall) return hash_bytes(node.routine().name(), seed);
  return node.op == Op::kSlice ? seed + node.first() : seed;
}

/// Of the story as it was told, so it does not depend on how this version lowers it.
std::uint64_t fingerprint_of(const Story& story) {
  NodeMemo<std::uint64_t> hash(hash_node);
  std::uint64_t all = 0;
  const auto add = [&](const Tensor& tensor) {
    const std::uint64_t part = tensor ? hash(tensor.flat()) : 0;
    all = hash_values<std::uint64_t>({&part, 1}, all);
  };
  for (const Site& site : story.sites) {
    all = hash_bytes(site.distribution.family->name(), all);
    std::for_each(site.distribution.arguments.begin(), site.distribution.arguments.end(), add);
    hash.assume(site.placeholder.flat(), all);
  }
  for (const Factor& factor : story.factors) add(factor.terms);
  for (const Quantity& quantity : story.quantities) {
    if (quantity.role == Quantity::Role::kData) continue;
    all = hash_bytes(quantity.name, all);
    if (!quantity.value.is_constant()) add(quantity.value);
    if (quantity.given && is_observed(quantity)) all = hash_numbers(quantity.given->values(), all);
  }
  return all;
}

void add_coordinates(const Coordinates::Slot& slot, std::vector<std::size_t>& coordinates) {
  for (std::size_t i = 0; i < slot.count; ++i) coordinates.push_back(slot.first + i);
}

std::vector<std::size_t> hyperparameters_of(const Lowering& lowering) {
  const StoryPlan& plan = lowering.plan;
  const std::vector<Coordinates::Slot>& slots = lowering.coordinates.slots;
  std::vector<Expr> arguments;
  for (std::size_t i = 0; i < plan.parts.size(); ++i) {
    if (slots[i].count == 0) continue;
    for (const Tensor& argument : plan.site(plan.parts[i]).distribution.arguments) {
      if (argument && !argument.is_constant()) arguments.push_back(argument.flat());
    }
  }
  std::vector<std::size_t> coordinates;
  for (const std::size_t index : plan.parts_under(arguments)) {
    const Part& part = plan.parts[index];
    const std::size_t size = plan.groups[part.group].count * plan.site(part).placeholder.size();
    if (size <= kMostHyperparameters) add_coordinates(slots[index], coordinates);
  }
  std::sort(coordinates.begin(), coordinates.end());
  return coordinates;
}

}  // namespace

Structure structure_of(const Conditioned& posterior, const std::vector<Reported>& variables) {
  const Lowering& lowering = posterior.lowering;
  const StoryPlan& plan = lowering.plan;
  Structure structure{.dimension = lowering.coordinates.point.size(),
                      .has_gradient = differentiable(posterior.density.total),
                      .has_prior = true,
                      .hyperparameters = hyperparameters_of(lowering),
                      .fingerprint = fingerprint_of(plan.story),
                      .notes = notes_on(plan)};
  if (plan.story.factors.empty() && std::ranges::none_of(plan.story.quantities, is_observed)) {
    structure.notes.emplace_back("nothing is observed, so the posterior is the prior");
  }
  for (const Reported& reported : variables) structure.variables.push_back(reported.variable);
  for (std::size_t i = 0; i < plan.parts.size(); ++i) {
    const Part& part = plan.parts[i];
    if (part.treatment != Treatment::kSampled) continue;
    if (part.given || is_flat(plan.site(part))) structure.has_prior = false;
    if (is_discrete(part.kind)) add_coordinates(lowering.coordinates.slots[i], structure.discrete);
  }
  std::sort(structure.discrete.begin(), structure.discrete.end());
  // A prior that looks ahead at the observations is not one that can be drawn from.
  if (plan.story.forward_refusal) structure.has_prior = false;
  return structure;
}

std::string coordinate_name(const Lowering& lowering, std::size_t coordinate) {
  const std::vector<Coordinates::Slot>& slots = lowering.coordinates.slots;
  const auto slot = std::find_if(slots.begin(), slots.end(), [&](const Coordinates::Slot& s) {
    return coordinate >= s.first && coordinate < s.first + s.count;
  });
  if (slot == slots.end()) return "an auxiliary coordinate";
  const StoryPlan& plan = lowering.plan;
  const Part& part = plan.parts[slot - slots.begin()];
  const std::size_t offset = coordinate - slot->first;
  const std::size_t size = plan.site(part).placeholder.size();
  const std::size_t each = slot->count / part.count;
  const std::size_t element = part.given ? missing_elements(part.given)[offset]
                                         : offset / each * size + std::min(offset % each, size - 1);
  const std::string name = part.kind == Support::Kind::kCorrelationCholesky
                               ? plan.quantity(part).name
                               : element_name(plan.quantity(part), plan.position(part, element));
  const std::string place = plan.site(part).place.brief();
  return place.empty() ? name : fmt::format("{} ({})", name, place);
}

}  // namespace pushforward
