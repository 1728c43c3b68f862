#include "model/lowering.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/sites.hpp"
#include "model/supports.hpp"
#include "pushforward/graph/functions.hpp"

namespace pushforward {
namespace {

std::size_t coordinates_needed(const StoryPlan& plan, const Part& part) {
  if (part.treatment != Treatment::kSampled && part.treatment != Treatment::kMapped) return 0;
  if (part.given) return missing_elements(part.given).size();
  return part.count * coordinate_count(part.kind, plan.site(part).distribution.event);
}

/// `given`, with the coordinates where it is NaN.
Tensor fill_gaps(const Tensor& given, const Expr& coordinates) {
  const Expr& known = given.flat();
  return given.with_flat(select(equal(known, known), known,
                                scatter_sum(coordinates, missing_elements(given), known.size())));
}

Blend repeats_of(const Blend& whole, std::size_t first, std::size_t count) {
  const auto cut = [&](const Tensor& all) {
    return Tensor(slice(all.flat(), first * all.size(), count * all.size()), all.shape(), count);
  };
  return {cut(whole.weight), cut(whole.offset), cut(whole.slope), cut(whole.shift),
          cut(whole.nudge)};
}

/// Gives each latent part its value, then builds the density of each group.
class Lowerer {
 public:
  Lowerer(const StoryPlan& plan, const Coordinates& coordinates)
      : plan_(plan), coordinates_(coordinates), group_of_(plan.parts.size()) {
    for (const Group& group : plan.groups) {
      for (const std::size_t part : group.parts) group_of_[part] = &group;
    }
  }

  Tensor value_of(std::size_t index, Binding& earlier) {
    const Part& part = plan_.parts[index];
    const Shape& event = plan_.site(part).distribution.event;
    if (part.treatment == Treatment::kMapped) return mapped_value(index, earlier);
    if (part.treatment == Treatment::kSampled) return sampled_value(index, earlier);
    return {Expr::input(part.count * element_count(event)), event, part.count};
  }

  LoweredGroup lower_group(const Group& group, Binding& binding) {
    LoweredGroup lowered{binding.distribution(group), binding.value(group)};
    lowered.checks = open_checks(plan_, group, lowered.distribution, lowered.value);
    const Treatment treatment = plan_.first(group).treatment;
    if (treatment == Treatment::kMapped) {
      lower_mapped(group, lowered);
    } else if (treatment != Treatment::kDrawn) {
      lowered.log_density = log_density_of(lowered.distribution, lowered.value);
      lowered.log_jacobian = treatment == Treatment::kSolved ? binding.solved_log_jacobian(group)
                                                             : log_jacobian_of(group);
    }
    return lowered;
  }

 private:
  Expr coordinates_of_part(std::size_t index) const {
    return slice(coordinates_.point, coordinates_.slots[index].first,
                 coordinates_.slots[index].count);
  }

  Tensor sampled_value(std::size_t index, Binding& earlier) {
    const Part& part = plan_.parts[index];
    if (part.given) return fill_gaps(part.given, coordinates_of_part(index));
    const Distribution distribution = earlier.distribution(part);
    const Support support = distribution.family->support(distribution);
    if (support.atoms) {
      throw InputError(fmt::format(
          "{} is censored and latent, so it has no density. Draw it uncensored, then limit it with "
          "min or max. Nor can a learned density with discrete columns be latent",
          element_name(plan_.quantity(part), plan_.position(part, 0))));
    }
    const Constrained constrained =
        constrain(support, distribution.event, part.count, coordinates_of_part(index));
    if (constrained.log_jacobian) {
      log_jacobians_[index] = flat_repeats(constrained.log_jacobian, part.count);
    }
    return constrained.value;
  }

  Tensor mapped_value(std::size_t index, Binding& earlier) {
    const ShiftedForm form = form_of(earlier.distribution(plan_.parts[index]));
    const Blend blended = blend_of(index, form.scale());
    const Located located = locate(form, blended);
    mapped_[index] = {located, blended.weight};
    return form.link(located.x);
  }

  Blend blend_from(std::size_t index, std::size_t count, const Tensor& scale) const {
    const Shape& event = plan_.site(plan_.parts[index]).distribution.event;
    const Coordinates::Slot& slot = coordinates_.slots[index];
    const std::size_t size = count * element_count(event);
    return blend(
        scale, pull_at(coordinates_.precision, coordinates_.centre, slot.first_pull, event, count),
        {slice(coordinates_.point, slot.first, size), event, count},
        {slice(coordinates_.nudge, slot.first_pull, size), event, count});
  }

  /// While the steps of a loop keep the scale of the first, one blend on arrays serves them all.
  Blend blend_of(std::size_t index, const Tensor& scale) {
    const Group& group = *group_of_[index];
    const Part& part = plan_.parts[index];
    if (scale.repeats() > 1 || !has_one_scale(group)) return blend_from(index, part.count, scale);
    const auto [entry, is_new] = shared_blends_.try_emplace(&group);
    if (is_new) entry->second = blend_from(index, group.count, scale);
    const std::size_t before =
        coordinates_.slots[index].first - coordinates_.slots[group.parts[0]].first;
    return repeats_of(entry->second, before / plan_.site(part).placeholder.size(), part.count);
  }

  bool has_one_scale(const Group& group) {
    if (group.parts.size() == 1) return false;
    const auto [entry, is_new] = one_scale_.try_emplace(&group);
    if (!is_new) return entry->second;
    const auto scale_of = [&](std::size_t part) {
      return form_of(plan_.site(plan_.parts[part]).distribution).scale();
    };
    const Tensor first = scale_of(group.parts[0]);
    return entry->second = std::all_of(group.parts.begin(), group.parts.end(), [&](auto part) {
             const Tensor scale = scale_of(part);
             return scale.repeats() == 1 && same_value(scale.flat(), first.flat());
           });
  }

  void lower_mapped(const Group& group, LoweredGroup& lowered) const {
    const auto merged = [&](Tensor Located::*field) {
      return merge(plan_, group, [&](std::size_t part) { return mapped_.at(part).first.*field; });
    };
    lowered.located = {merged(&Located::x), merged(&Located::location), merged(&Located::scale),
                       merged(&Located::z)};
    const Tensor weight = merge(plan_, group, [&](auto part) { return mapped_.at(part).second; });
    lowered.log_density = sum(form_of(lowered.distribution).log_density(lowered.located.z)).flat();
    lowered.log_jacobian = (0.5 * log(weight)).flat();
  }

  Expr log_jacobian_of(const Group& group) const {
    std::vector<Expr> pieces;
    for (const std::size_t part : group.parts) {
      const auto found = log_jacobians_.find(part);
      if (found != log_jacobians_.end()) pieces.push_back(found->second);
    }
    return pieces.empty() ? Expr() : reroll(pieces);
  }

  const StoryPlan& plan_;
  const Coordinates& coordinates_;
  std::vector<const Group*> group_of_;
  std::unordered_map<std::size_t, Expr> log_jacobians_;
  /// For each kMapped part, where it lies and its weight w.
  std::unordered_map<std::size_t, std::pair<Located, Tensor>> mapped_;
  std::unordered_map<const Group*, bool> one_scale_;
  std::unordered_map<const Group*, Blend> shared_blends_;
};

std::vector<Expr> lower_factors(const Story& story, Binding& binding) {
  std::map<std::size_t, std::vector<Expr>> by_statement;
  for (const Factor& factor : story.factors) {
    by_statement[factor.statement].push_back(binding(factor.terms).flat());
  }
  std::vector<Expr> terms;
  terms.reserve(by_statement.size());
  for (const auto& [statement, steps] : by_statement) terms.push_back(reroll(steps));
  return terms;
}

}  // namespace

Coordinates place_coordinates(const StoryPlan& plan) {
  Coordinates coordinates;
  coordinates.slots.resize(plan.parts.size());
  std::size_t pulls = 0;
  for (const Group& group : plan.groups) {
    for (const std::size_t index : group.parts) {
      const std::size_t count = coordinates_needed(plan, plan.parts[index]);
      coordinates.slots[index] = {coordinates.used, count, pulls};
      coordinates.used += count;
      if (plan.parts[index].treatment == Treatment::kMapped) pulls += count;
    }
  }
  coordinates.point = Expr::input(std::max<std::size_t>(coordinates.used, 1));
  coordinates.precision = Expr::input(pulls);
  coordinates.centre = Expr::input(pulls);
  coordinates.nudge = Expr::input(pulls);
  return coordinates;
}

Pull pull_at(const Expr& precision, const Expr& centre, std::size_t first, const Shape& event,
             std::size_t count) {
  const std::size_t size = count * element_count(event);
  return {{slice(precision, first, size), event, count},
          {slice(centre, first, size), event, count}};
}

Positions missing_elements(const Tensor& given) {
  const Array& values = given.flat().constant();
  Positions missing;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) missing.push_back(i);
  }
  return missing;
}

Expr log_density_of(const Distribution& distribution, const Tensor& value) {
  return flat_repeats(distribution.family->log_density(distribution, value), distribution.count);
}

Lowering lower(StoryPlan plan) {
  Lowering lowering{std::move(plan)};
  lowering.coordinates = place_coordinates(lowering.plan);
  Lowerer lowerer(lowering.plan, lowering.coordinates);
  Binding binding(lowering.plan, [&](std::size_t part, Binding& earlier) {
    return lowerer.value_of(part, earlier);
  });
  for (const Group& group : lowering.plan.groups) {
    const Place& place = lowering.plan.site(lowering.plan.first(group)).place;
    lowering.groups.push_back(at_place(place, [&] { return lowerer.lower_group(group, binding); }));
  }
  lowering.factors = lower_factors(lowering.plan.story, binding);
  lowering.values = binding.values();
  return lowering;
}

}  // namespace pushforward
