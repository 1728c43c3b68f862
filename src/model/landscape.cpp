#include "pushforward/model/landscape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/node_memo.hpp"
#include "model/parameters.hpp"
#include "model/programs.hpp"
#include "model/sites.hpp"
#include "model/supports.hpp"
#include "numerics/text.hpp"
#include "pushforward/graph/functions.hpp"

namespace pushforward {
namespace {

bool has_coordinates(const Part& part) {
  return part.treatment == Treatment::kSampled || part.treatment == Treatment::kMapped;
}

bool is_summed_out(const Part& part) { return part.treatment == Treatment::kSummed; }

/// The plan of the posterior. If that leaves nothing to infer, the prior is what is maximised.
StoryPlan plan_to_maximise(const Story& story, Criterion criterion) {
  StoryPlan plan = lower_posterior(story).lowering.plan;
  if (criterion == Criterion::kMap && std::ranges::none_of(plan.parts, has_coordinates) &&
      std::ranges::none_of(plan.parts, is_summed_out)) {
    for (Part& part : plan.parts) {
      if (part.treatment == Treatment::kDrawn) part.treatment = Treatment::kSampled;
    }
    return make_plan(std::move(plan.story), std::move(plan.parts), std::move(plan.pins));
  }
  return plan;
}

void refuse_unsummed_states(const Conditioned& objective) {
  const StoryPlan& plan = objective.lowering.plan;
  const auto refuse = [&](const Part& part) {
    throw ModelError(plan.site(part).place,
                     plan.quantity(part).name +
                         " is discrete and cannot be summed out, so optimize cannot take this "
                         "model; sample can");
  };
  for (const Part& part : plan.parts) {
    if (has_coordinates(part) && is_discrete(part.kind)) refuse(part);
  }
  for (std::size_t i = 0; i < objective.density.summed_parts.size(); ++i) {
    if (!objective.density.summed.modes[i]) refuse(plan.parts[objective.density.summed_parts[i]]);
  }
}

/// An angle is that of a point in the plane. This is 0 on the unit circle, and holds it there.
Expr ring_penalty(const Coordinates& coordinates, const Group& group) {
  const Expr points =
      slice(coordinates.point, coordinates.slots[group.parts[0]].first, 2 * group.count);
  return (-square(log(sum(square(Tensor(points, {2}, group.count)))))).flat();
}

/// `maximised` marks quantities. They lose their centring map and Jacobian, and in a likelihood
/// their prior.
Conditioned lower_objective(StoryPlan plan, const std::vector<bool>& maximised,
                            Criterion criterion) {
  const auto is_maximised = [&](const StoryPlan& owner, const Part& part) {
    return has_coordinates(part) && maximised[owner.site(part).quantity];
  };
  for (Part& part : plan.parts) {
    if (is_maximised(plan, part)) part.treatment = Treatment::kSampled;
  }
  Conditioned objective{lower(std::move(plan))};
  Lowering& lowering = objective.lowering;
  for (std::size_t g = 0; g < lowering.groups.size(); ++g) {
    const Group& group = lowering.plan.groups[g];
    const Part& part = lowering.plan.first(group);
    if (!is_maximised(lowering.plan, part)) continue;
    LoweredGroup& lowered = lowering.groups[g];
    const bool angle = part.kind == Support::Kind::kCircle;
    lowered.log_jacobian = angle ? ring_penalty(lowering.coordinates, group) : Expr();
    if (criterion == Criterion::kMle) lowered.log_density = broadcast(0.0, group.count);
  }
  if (lowering.coordinates.used == 0) {
    // The one coordinate stands for nothing, and its standard normal density must peak at 1.
    lowering.factors.push_back(
        -log_density_of(make_source("normal", {0.0, 1.0}).expand({}, 1), 0.0));
  }
  objective.density = joint_density(lowering, Terms::kAll);
  refuse_unsummed_states(objective);
  return objective;
}

/// Predictions and missing observations integrate to 1. They have no part in the objective, and so
/// no estimate.
std::vector<Reported> estimated_variables(const StoryPlan& plan, std::vector<std::string>& notes) {
  NodeMemo<int> is_predicted([](const Node&, std::span<const int> arguments) {
    return static_cast<int>(std::ranges::count(arguments, 1) > 0);
  });
  for (const Part& part : plan.parts) {
    if (part.treatment != Treatment::kDrawn) continue;
    is_predicted.assume(plan.site(part).placeholder.flat(), 1);
  }
  std::vector<Reported> estimated;
  std::vector<std::string> left_out;
  for (Reported& reported : reported_variables(plan)) {
    if (is_predicted(plan.story.quantities[reported.quantity].value.flat()) != 0) {
      left_out.push_back(reported.variable.name);
    } else {
      estimated.push_back(std::move(reported));
    }
  }
  if (!left_out.empty()) {
    notes.push_back(
        fmt::format("no observation depends on the unknown values of {}, so they are "
                    "integrated out, and have no estimate",
                    list_names(left_out)));
  }
  return estimated;
}

std::string describe_objective(const StoryPlan& plan, const std::vector<bool>& maximised,
                               Criterion criterion) {
  std::vector<std::string> estimated;
  std::vector<std::string> integrated;
  std::vector<std::string> summed;
  const std::vector<Makeup> all = makeups(plan);
  for (std::size_t q = 0; q < all.size(); ++q) {
    const std::string& name = plan.story.quantities[q].name;
    if (all[q].sampled > 0) (maximised[q] ? estimated : integrated).push_back(name);
    if (all[q].summed > 0) summed.push_back(name);
  }
  if (estimated.empty() && summed.empty() && integrated.empty()) {
    throw InputError("there is nothing to estimate: no observation depends on an unknown");
  }
  if (estimated.empty() && !integrated.empty()) {
    throw InputError("the likelihood has no parameters, only the latent " + list_names(integrated) +
                     "; name the parameters, or use the objective map");
  }
  std::string words = criterion == Criterion::kMle ? "log likelihood" : "log posterior density";
  if (!estimated.empty()) words += " of " + list_names(estimated);
  words += criterion == Criterion::kMle ? " (no prior)" : " (unnormalised, no Jacobian)";
  if (!integrated.empty()) {
    words += ", with " + list_names(integrated) + " integrated out by Laplace's method";
  }
  if (!summed.empty()) words += ", with " + list_names(summed) + " summed out";
  return words;
}

std::vector<std::size_t> latent_coordinates(const Lowering& lowering,
                                            const std::vector<bool>& maximised) {
  std::vector<std::size_t> latents;
  for (std::size_t i = 0; i < lowering.plan.parts.size(); ++i) {
    if (maximised[lowering.plan.site(lowering.plan.parts[i]).quantity]) continue;
    const Coordinates::Slot& slot = lowering.coordinates.slots[i];
    for (std::size_t k = 0; k < slot.count; ++k) latents.push_back(slot.first + k);
  }
  std::ranges::sort(latents);
  return latents;
}

}  // namespace

Landscape landscape(const Story& story, Criterion criterion,
                    const std::vector<std::string>& parameters) {
  if (criterion == Criterion::kMap && !parameters.empty()) {
    throw InputError("only the objective mle takes a list of parameters");
  }
  StoryPlan plan = plan_to_maximise(story, criterion);
  const std::vector<bool> maximised = criterion == Criterion::kMle
                                          ? likelihood_parameters(plan, parameters)
                                          : std::vector<bool>(plan.story.quantities.size(), true);
  Conditioned objective = lower_objective(std::move(plan), maximised, criterion);
  Landscape result;
  result.latents = latent_coordinates(objective.lowering, maximised);
  result.description = describe_objective(objective.lowering.plan, maximised, criterion);
  const std::vector<Reported> variables =
      estimated_variables(objective.lowering.plan, result.notes);
  if (!objective.density.summed_parts.empty()) {
    result.with_drawn_states = target_of(std::make_shared<const Programs>(objective, variables));
    objective.density.summed.draws = objective.density.summed.modes;
  }
  result.target = target_of(std::make_shared<const Programs>(std::move(objective), variables));
  return result;
}

}  // namespace pushforward
