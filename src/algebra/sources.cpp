// Measures that are plain distributions.
#include <fmt/core.h>

#include <algorithm>

#include "algebra/narration.hpp"

namespace pushforward {
namespace {

/// Refuses a bad constant where the user wrote it, rather than where the measure is used.
void check_constant_arguments(const Source& source) {
  const auto is_constant = [](const Tensor& argument) { return argument.is_constant(); };
  if (source.family->open_rank() > 0 ||
      !std::all_of(source.arguments.begin(), source.arguments.end(), is_constant)) {
    return;
  }
  const Distribution expanded = source.expand(source.shape(), common_repeats(source.arguments));
  for (const Requirement& requirement : source.family->requirements(expanded)) {
    const auto holds = requirement.holds.flat().constant().values();
    const auto failure = std::find(holds.begin(), holds.end(), 0.0);
    if (failure == holds.end()) continue;
    const Array& values = requirement.value.flat().constant();
    throw InputError(fmt::format("in {}, {}, but it is {}", source.family->name(), requirement.text,
                                 values[(failure - holds.begin()) % values.size()]));
  }
}

using Modifier = Source (*)(const Source&, const Tensor& lower, const Tensor& upper);

Measure modified(std::string_view name, Modifier modify, const Measure& measure,
                 const Tensor& lower, const Tensor& upper) {
  const Measure::Recipe& recipe = measure.recipe();
  if (!recipe.source) {
    throw InputError(
        fmt::format("{} takes a distribution, before it is mapped, named or combined", name));
  }
  return {modify(*recipe.source, lower, upper), recipe.shape};
}

Measure::Recipe source_recipe(const Source& source, const Shape& shape) {
  const auto tell = [source, shape](Narration& narration, const Label& label) -> Value {
    return narration.draw(source, shape, label);
  };
  return {.tell = tell, .source = source, .shape = shape};
}

}  // namespace

Measure::Measure(const Source& source, const Shape& shape)
    : Measure(source_recipe(source, broadcast_shapes(shape, source.shape()))) {}

Measure distribution(std::string_view family, std::vector<Tensor> arguments) {
  const Source source = make_source(family, std::move(arguments));
  check_constant_arguments(source);
  return {source, {}};
}

Measure truncated(const Measure& source, const Tensor& lower, const Tensor& upper) {
  return modified("truncated", truncated, source, lower, upper);
}

Measure censored(const Measure& source, const Tensor& lower, const Tensor& upper) {
  return modified("censored", censored, source, lower, upper);
}

Measure ordered(const Measure& source, const Tensor& lower, const Tensor& upper) {
  return modified("ordered", ordered, source, lower, upper);
}

}  // namespace pushforward
