#include "language/probability.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "pushforward/graph/matrix.hpp"
#include "pushforward/graph/special.hpp"
#include "pushforward/model/story_builder.hpp"

namespace pushforward {
namespace {

/// `value` in the repeats where every element of `holds` is 1, and -inf in the others.
Tensor where_all(const Tensor& holds, const Tensor& value) {
  const Tensor all = holds.size() == 1 ? holds.reshape({}) : equal(sum(1 - holds), 0);
  return select(all, value, -std::numeric_limits<double>::infinity());
}

Tensor within_requirements(const Distribution& distribution, Tensor value) {
  for (const Requirement& requirement : distribution.family->requirements(distribution)) {
    if (!requirement.holds.is_constant()) {
      value = where_all(requirement.holds, value);
      continue;
    }
    const auto holds = requirement.holds.flat().constant().values();
    const std::size_t broken = std::find(holds.begin(), holds.end(), 0.0) - holds.begin();
    if (broken == holds.size()) continue;
    const Expr& argument = requirement.value.flat();
    throw InputError(fmt::format(
        "in {}, {}{}", distribution.family->name(), requirement.text,
        argument.is_constant()
            ? fmt::format(", but it is {}", argument.constant()[broken % argument.size()])
            : ""));
  }
  return value;
}

}  // namespace

Tensor log_density_anywhere(const Distribution& distribution, const Tensor& x) {
  using enum Support::Kind;
  const Support support = distribution.family->support(distribution);
  Tensor value = distribution.family->log_density(distribution, x);
  if (support.kind == kInteger || support.kind == kCounts) {
    value = where_all(equal(x, floor(x)), value);
  }
  if (support.kind == kSimplex || support.kind == kCounts) {
    return where_all(less_equal(0, x), value);
  }
  if (support.kind == kOrdered && x.size() > 1) {
    value = where_all(less(segment(x, 0, x.size() - 1), segment(x, 1, x.size() - 1)), value);
  }
  if (support.lower) value = where_all(less_equal(support.lower, x), value);
  if (support.upper) value = where_all(less_equal(x, support.upper), value);
  return value;
}

Tensor probability(std::string_view form, const Source& source, const Tensor& x,
                   std::size_t max_elements) {
  const Shape full = broadcast_shapes(source.shape(), x.shape());
  const std::size_t repeats = std::max(x.repeats(), common_repeats(source.arguments));
  check_size(full, repeats, max_elements);
  if (element_count(full) == 0) return form == "cdf" ? broadcast_to(0.0, full, 1) : 0.0;

  const Distribution distribution = source.expand(full, repeats);
  const Family& family = *distribution.family;
  const Tensor points(broadcast_to(x, full, repeats).flat(), distribution.event,
                      distribution.count);
  Tensor value;
  if (form == "lpdf") {
    value = log_density_anywhere(distribution, points);
  } else {
    value = form == "lccdf" ? family.log_ccdf(distribution, points)
                            : family.log_cdf(distribution, points);
    if (!value) throw InputError("the CDF of " + family.name() + " is not available");
  }
  value = broadcast_to(within_requirements(distribution, value), {}, distribution.count);
  const Tensor terms(value.flat(), {full.begin(), full.end() - distribution.event.size()}, repeats);
  return form == "cdf" ? exp(terms) : sum(terms);
}

}  // namespace pushforward
