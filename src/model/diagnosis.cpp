#include "model/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/sites.hpp"
#include "model/structure.hpp"
#include "pushforward/graph/explain.hpp"

namespace pushforward {
namespace {

/// A message shows this many elements of a vector.
constexpr std::size_t kShownElements = 4;

std::optional<std::size_t> first_not_finite(const Array& values) {
  const auto all = values.values();
  const auto found =
      std::find_if(all.begin(), all.end(), [](double x) { return !std::isfinite(x); });
  if (found == all.end()) return {};
  return found - all.begin();
}

std::string show_repeat(const Tensor& tensor, std::size_t repeat, Substitution& point) {
  const Array values = point(tensor.flat()).constant();
  const std::size_t first = tensor.repeats() == 1 ? 0 : repeat * tensor.size();
  std::string shown;
  for (std::size_t i = 0; i < std::min(tensor.size(), kShownElements); ++i) {
    shown += fmt::format("{}{:.6g}", i == 0 ? "" : ", ", values[first + i]);
  }
  if (tensor.size() > kShownElements) shown += ", ...";
  return tensor.rank() == 0 ? shown : "[" + shown + "]";
}

/// "normal(1.5, nan)".
std::string show_distribution(const Distribution& distribution, std::size_t repeat,
                              Substitution& point) {
  std::string shown;
  for (const Tensor& argument : distribution.arguments) {
    if (argument) shown += (shown.empty() ? "" : ", ") + show_repeat(argument, repeat, point);
  }
  return distribution.family->name() + "(" + shown + ")";
}

std::string with_cause(const std::string& message, const Expr& terms, Substitution& point) {
  const std::string cause = explain_failure(terms, point);
  return cause.empty() ? message : message + ": " + cause;
}

std::string diagnose_group(const StoryPlan& plan, const Group& group, const LoweredGroup& lowered,
                           Substitution& point) {
  if (const auto failure = first_failure(plan, group, lowered.checks, point))
    return failure->what();
  const Array terms = point(lowered.log_density).constant();
  const auto repeat = first_not_finite(terms);
  if (!repeat) return {};
  const auto [part, element] = member_of(plan, group, *repeat * lowered.value.size());
  const std::string message =
      fmt::format("{} = {} has log density {} under {}",
                  element_name(plan.quantity(*part), plan.position(*part, element)),
                  show_repeat(lowered.value, *repeat, point), terms[*repeat],
                  show_distribution(lowered.distribution, *repeat, point));
  return plan.site(*part).place.annotate(with_cause(message, lowered.log_density, point));
}

/// Gives each summed variable its most probable value, or failing that its lowest.
void bind_states(const Conditioned& posterior, Substitution& point) {
  for (std::size_t i = 0; i < posterior.density.summed_parts.size(); ++i) {
    const std::size_t part = posterior.density.summed_parts[i];
    const Expr mode = point(posterior.density.summed.modes[i]);
    point.bind(posterior.lowering.values[part].flat(),
               select(equal(mode, mode), mode, posterior.lowering.plan.parts[part].range.low));
  }
}

std::string diagnose_factors(const Lowering& lowering, Substitution& point) {
  Binding binding(lowering.plan, [&](std::size_t part, Binding&) { return lowering.values[part]; });
  for (const Factor& factor : lowering.plan.story.factors) {
    const Expr terms = binding(factor.terms).flat();
    const Array values = point(terms).constant();
    if (const auto bad = first_not_finite(values)) {
      const std::string message = fmt::format("this factor is {}", values[*bad]);
      return factor.place.annotate(with_cause(message, terms, point));
    }
  }
  return {};
}

}  // namespace

std::string diagnose(const Conditioned& posterior, Substitution point) {
  const Lowering& lowering = posterior.lowering;
  bind_states(posterior, point);
  for (std::size_t g = 0; g < lowering.groups.size(); ++g) {
    if (!lowering.groups[g].log_density) continue;
    std::string cause =
        diagnose_group(lowering.plan, lowering.plan.groups[g], lowering.groups[g], point);
    if (!cause.empty()) return cause;
  }
  if (std::string cause = diagnose_factors(lowering, point); !cause.empty()) return cause;
  if (!differentiable(posterior.density.total)) return {};
  const Expr slopes = gradient(posterior.density.total, {&lowering.coordinates.point, 1})[0];
  const auto coordinate = slopes ? first_not_finite(point(slopes).constant()) : std::nullopt;
  if (!coordinate) return {};
  return fmt::format("the gradient in {} is not finite", coordinate_name(lowering, *coordinate));
}

}  // namespace pushforward
