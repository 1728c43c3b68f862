#include "distributions/definition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "distributions/inversion.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward::formulas {
namespace {

/// Sets `own`, if it is empty, to `base` with the values after the first `leading` mapped.
template <typename Result>
void inherit(Formula<Result>& own, const Formula<Result>& base, std::size_t leading,
             const Formula<Tensors>& to_base) {
  if (own || !base) return;
  own = [=](const Tensors& x) {
    return base({x.begin(), x.begin() + leading}, to_base({}, std::span(x).subspan(leading)));
  };
}

std::size_t dimension_from(In value, const std::string& family) {
  constexpr double kLargest = 10'000;
  const double size = value.is_constant() && value.rank() == 0 ? value.flat().constant()[0] : 0;
  if (!(size >= 1 && size <= kLargest && size == std::floor(size)) || !always(equal(value, size))) {
    throw InputError(
        fmt::format("the size of {} must be one known integer from 1 to {}", family, kLargest));
  }
  return static_cast<std::size_t>(size);
}

/// Where the formulas for the tails are evaluated.
Tensor tail_point(const Support& support, In x) {
  return support.kind == Support::Kind::kInteger ? floor(x) : x;
}

}  // namespace

Definition reparameterised(const Definition& base, const Formula<Tensors>& to_base,
                           Definition own) {
  own.event_rank = base.event_rank;
  inherit(own.support, base.support, 0, to_base);
  inherit(own.log_density, base.log_density, 1, to_base);
  inherit(own.log_cdf, base.log_cdf, 1, to_base);
  inherit(own.log_ccdf, base.log_ccdf, 1, to_base);
  inherit(own.quantile, base.quantile, 2, to_base);
  inherit(own.draw, base.draw, 1, to_base);
  inherit(own.standardised, base.standardised, 0, to_base);
  return own;
}

std::string DefinedFamily::name() const {
  return definition_.form.empty() ? definition_.name : definition_.name + " " + definition_.form;
}

std::vector<Family::Parameter> DefinedFamily::parameters() const {
  std::vector<Family::Parameter> list;
  list.reserve(definition_.parameters.size());
  for (const auto& [label, domain] : definition_.parameters)
    list.push_back({label, rank_of(domain)});
  return list;
}

Shape DefinedFamily::event_shape(std::span<const Tensor> arguments) const {
  std::optional<std::size_t> length;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view label = definition_.parameters[i].name;
    const Domain domain = definition_.parameters[i].domain;
    const Shape& shape = arguments[i].shape();
    if (domain == kDimension) length = dimension_from(arguments[i], definition_.name);
    if (domain == kLocationVector && shape.empty()) continue;
    const auto misfit = [&](const std::string& wanted) {
      return InputError(fmt::format("the {} of {} must be {}, but its shape is {}", label,
                                    definition_.name, wanted, describe(shape)));
    };
    const std::size_t rank = rank_of(domain);
    if (shape.size() < rank) throw misfit(rank == 1 ? "a vector" : "a matrix");
    for (const std::size_t axis : std::span(shape).last(rank)) {
      if (axis == 0) throw misfit("at least one element long");
      if (length && axis != *length) {
        throw misfit(rank == 1 ? fmt::format("of length {}", *length)
                               : fmt::format("{0} by {0}", *length));
      }
      length = axis;
    }
  }
  return length ? Shape(definition_.event_rank, *length) : Shape{};
}

std::size_t DefinedFamily::open_rank() const {
  const bool fixed = std::ranges::any_of(definition_.parameters, [](const auto& parameter) {
    return parameter.domain == kDimension || rank_of(parameter.domain) > 0;
  });
  return fixed ? 0 : definition_.event_rank;
}

Support DefinedFamily::support(const Distribution& self) const {
  return definition_.support ? definition_.support({}, self.arguments) : Support{};
}

std::vector<Requirement> DefinedFamily::requirements(const Distribution& self) const {
  std::vector<Requirement> list;
  for (std::size_t i = 0; i < self.arguments.size(); ++i) {
    add_requirements(definition_.parameters[i], self.arguments[i], list);
  }
  if (definition_.requirement) list.push_back(definition_.requirement({}, self.arguments));
  return list;
}

Tensor DefinedFamily::log_density(const Distribution& self, In x) const {
  const Tensor value = definition_.log_density({x}, self.arguments);
  return broadcast_to(value, value.shape(), common_repeats(Tensors{value, x}));
}

Tensor DefinedFamily::draw(const Distribution& self) const {
  if (!proper()) throw InputError("a " + name() + " distribution cannot be drawn from");
  const Tensor u = uniforms(self.event, self.count);
  return definition_.draw ? definition_.draw({u}, self.arguments) : quantile(self, u);
}

Tensor DefinedFamily::log_cdf(const Distribution& self, In x) const {
  if (!definition_.log_cdf) return {};
  const Support range = support(self);
  return extend_log_cdf(range, x, definition_.log_cdf({tail_point(range, x)}, self.arguments));
}

Tensor DefinedFamily::log_ccdf(const Distribution& self, In x) const {
  if (!definition_.log_ccdf) return {};
  const Support range = support(self);
  return extend_log_ccdf(range, x, definition_.log_ccdf({tail_point(range, x)}, self.arguments));
}

Tensor DefinedFamily::quantile_of_logs(const Distribution& self, In log_p, In log_q) const {
  if (definition_.quantile) return definition_.quantile({log_p, log_q}, self.arguments);
  return definition_.log_cdf ? invert_cdf(self, log_p - log_q) : Tensor();
}

std::optional<LocationScale> DefinedFamily::location_scale(const Distribution& self) const {
  if (!definition_.standardised) return std::nullopt;
  const Standardised form = definition_.standardised({}, self.arguments);
  return LocationScale{form.location, form.scale, form.standard.expand(self.event, self.count),
                       form.exponentiated, form.symmetric};
}

}  // namespace pushforward::formulas
