#include "pushforward/distributions/distribution.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pushforward/graph/functions.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

Shape leading_axes(const Shape& shape, std::size_t without) {
  return {shape.begin(), shape.end() - without};
}
Shape last_axes(const Shape& shape, std::size_t count) {
  return {shape.end() - count, shape.end()};
}

Shape joined_axes(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The shape of the independent draws that the arguments call for.
Shape batch_shape(const Source& source) {
  const auto parameters = source.family->parameters();
  Shape batch;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    batch = broadcast_shapes(batch, leading_axes(source.arguments[i].shape(), parameters[i].rank));
  }
  return batch;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](std::size_t a, std::size_t b) { return a == b || a == 1; });
}

Shape event_within(const Source& source, const Shape& full) {
  const std::size_t open = source.family->open_rank();
  if (open == 0) return source.family->event_shape(source.arguments);
  if (full.size() < open || full.back() == 0 || full[full.size() - open] != full.back()) {
    throw InputError(
        fmt::format("{} takes its size from the left side, which must be a {}, but its shape is {}",
                    source.family->name(), open == 1 ? "vector" : "square matrix", describe(full)));
  }
  return last_axes(full, open);
}

}  // namespace

Shape Family::event_shape(std::span<const Tensor> /*arguments*/) const { return {}; }
Tensor Family::log_cdf(const Distribution& /*self*/, const Tensor& /*x*/) const { return {}; }
Tensor Family::log_ccdf(const Distribution& /*self*/, const Tensor& /*x*/) const { return {}; }

Tensor Family::quantile(const Distribution& self, const Tensor& probability) const {
  return quantile_of_logs(self, log(probability), log1p(-probability));
}

Tensor Family::quantile_of_logs(const Distribution& /*self*/, const Tensor& /*log_p*/,
                                const Tensor& /*log_q*/) const {
  return {};
}

std::optional<LocationScale> Family::location_scale(const Distribution& /*self*/) const {
  return std::nullopt;
}

Shape Source::shape() const {
  return joined_axes(batch_shape(*this), family->event_shape(arguments));
}

Distribution Source::expand(const Shape& full, std::size_t repeats) const {
  const Shape event = event_within(*this, full);
  if (full.size() < event.size() || last_axes(full, event.size()) != event ||
      !broadcasts_to(batch_shape(*this), leading_axes(full, event.size()))) {
    throw InputError(fmt::format("this {} gives values of shape {}, which do not fit shape {}",
                                 family->name(), describe(shape()), describe(full)));
  }
  const Shape batch = leading_axes(full, event.size());
  Distribution expanded{family, {}, event, repeats * element_count(batch)};
  const auto parameters = family->parameters();
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Tensor& argument = arguments[i];
    const Shape own = last_axes(argument.shape(), parameters[i].rank);
    if (argument.flat().size() == element_count(own)) {
      expanded.arguments.emplace_back(argument.flat(), own);
    } else {
      const Tensor spread = broadcast_to(argument, joined_axes(batch, own), repeats);
      expanded.arguments.emplace_back(spread.flat(), own, expanded.count);
    }
  }
  return expanded;
}

}  // namespace pushforward
