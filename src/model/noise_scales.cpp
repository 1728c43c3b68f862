#include "model/noise_scales.hpp"

#include <algorithm>
#include <set>

#include "model/binding.hpp"
#include "model/centring.hpp"
#include "model/sites.hpp"

namespace pushforward {
namespace {

/// The one latent scale of a group of observations; empty if it has none.
Tensor common_scale(const StoryPlan& plan, const Group& group) {
  const auto scale_of = [&](std::size_t part) {
    const Site& site = plan.site(plan.parts[part]);
    const auto form = at_place(site.place, [&] { return ShiftedForm::of(site.distribution); });
    return form ? form->scale() : Tensor(1.0);
  };
  const Part& first = plan.first(group);
  if (first.treatment != Treatment::kGiven || first.follows_discrete ||
      !plan.site(first).distribution.event.empty()) {
    return {};
  }
  const Tensor scale = scale_of(group.parts.front());
  const bool suits = scale.flat().size() == 1 && !scale.is_constant() &&
                     same_value(scale.flat(), scale_of(group.parts.back()).flat());
  return suits ? scale : Tensor();
}

std::vector<Expr> arguments_of(const StoryPlan& plan, const Group& group) {
  std::vector<Expr> arguments;
  for (const std::size_t part : group.parts) {
    for (const Tensor& argument : plan.site(plan.parts[part]).distribution.arguments) {
      if (argument) arguments.push_back(argument.flat());
    }
  }
  return arguments;
}

}  // namespace

void find_noise_scales(StoryPlan& plan) {
  const auto is_mapped = [](const Part& part) { return part.treatment == Treatment::kMapped; };
  if (std::none_of(plan.parts.begin(), plan.parts.end(), is_mapped)) return;
  std::vector<bool> ambiguous(plan.groups.size());
  for (const Group& observed : plan.groups) {
    const Tensor scale = common_scale(plan, observed);
    if (!scale) continue;
    const std::vector<std::size_t> under_scale = plan.parts_under(std::vector{scale.flat()});
    std::set<std::size_t> groups;
    for (const std::size_t part : plan.parts_under(arguments_of(plan, observed))) {
      if (is_mapped(plan.parts[part])) groups.insert(plan.parts[part].group);
    }
    for (const std::size_t g : groups) {
      Tensor& noise = plan.groups[g].noise_scale;
      if (under_scale.empty() || plan.groups[g].parts[0] <= under_scale.back()) continue;
      if (!noise.is_constant() && !same_value(noise.flat(), scale.flat())) ambiguous[g] = true;
      noise = ambiguous[g] ? Tensor(1.0) : scale;
    }
  }
}

}  // namespace pushforward
