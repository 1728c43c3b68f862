// Truncation and censoring.
#include <utility>

#include "distributions/range.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward::formulas {
namespace {

/// A family of scalars with one or two bounds, which follow its own arguments.
class Bounded : public Family {
 public:
  Bounded(std::shared_ptr<const Family> inner, bool has_lower, bool has_upper)
      : inner_(std::move(inner)), has_lower_(has_lower), has_upper_(has_upper) {}

  bool proper() const override { return inner_->proper(); }

  std::vector<Parameter> parameters() const override {
    std::vector<Parameter> list = inner_->parameters();
    if (has_lower_) list.push_back({"lower"});
    if (has_upper_) list.push_back({"upper"});
    return list;
  }

  Support support(const Distribution& self) const override {
    const Parts parts = split(self);
    Support range = inner_->support(parts.inner);
    if (!parts.integer) range.kind = Support::Kind::kReal;
    if (has_lower_) range.lower = clamp(parts.lower, range.lower, {});
    if (has_upper_) range.upper = clamp(parts.upper, {}, range.upper);
    return range;
  }

  std::vector<Requirement> requirements(const Distribution& self) const override {
    const Parts parts = split(self);
    std::vector<Requirement> list = inner_->requirements(parts.inner);
    if (const Support range = support(self); range.lower && range.upper) {
      const Tensor width = range.upper - range.lower;
      list.push_back({parts.integer ? less_equal(0, width) : less(0, width), width,
                      "the range between the bounds must not be empty"});
    }
    return list;
  }

 protected:
  struct Parts {
    Distribution inner;
    bool integer = false;
    /// Rounded inwards if the family is one of integers.
    Tensor lower;
    Tensor upper;

    /// The x for which X > x means X >= bound.
    Tensor just_below(In bound) const { return integer && bound ? bound - 1 : bound; }
  };

  Parts split(const Distribution& self) const {
    Parts parts{{inner_, self.arguments, {}, self.count}};
    const auto pop = [&] {
      Tensor last = parts.inner.arguments.back();
      parts.inner.arguments.pop_back();
      return last;
    };
    if (has_upper_) parts.upper = pop();
    if (has_lower_) parts.lower = pop();
    parts.integer = inner_->support(parts.inner).kind == Support::Kind::kInteger;
    if (parts.integer && has_lower_) parts.lower = -floor(-parts.lower);
    if (parts.integer && has_upper_) parts.upper = floor(parts.upper);
    return parts;
  }

  std::string name_with(const std::string& verb) const {
    return inner_->name() + " " + verb +
           (!has_upper_   ? " below"
            : !has_lower_ ? " above"
                          : " on both sides");
  }

  std::shared_ptr<const Family> inner_;
  bool has_lower_;
  bool has_upper_;
};

class Truncated final : public Bounded {
 public:
  using Bounded::Bounded;

  std::string name() const override { return name_with("truncated"); }

  Tensor log_density(const Distribution& self, In x) const override {
    return inner_->log_density(split(self).inner, x) - log_normaliser(self);
  }

  Tensor draw(const Distribution& self) const override {
    const Distribution inner = split(self).inner;
    if (!proper()) return inner_->draw(inner);
    if (const auto form = cut_at_location(self); form && form->symmetric) {
      return form->location + form->scale * abs(form->standard.family->draw(form->standard));
    }
    return quantile(self, uniforms({}, self.count));
  }

  Tensor log_cdf(const Distribution& self, In x) const override {
    if (!proper()) return {};
    const Range kept = range(self);
    const Tensor mass = Range{kept.distribution, kept.above, x}.log_mass();
    return extend_log_cdf(support(self), x, mass - log_normaliser(self));
  }

  Tensor log_ccdf(const Distribution& self, In x) const override {
    if (!proper()) return {};
    const Range kept = range(self);
    const Tensor mass = Range{kept.distribution, x, kept.up_to}.log_mass();
    return extend_log_ccdf(support(self), x, mass - log_normaliser(self));
  }

  Tensor quantile_of_logs(const Distribution& self, In log_p, In log_q) const override {
    if (!proper()) return {};
    const Parts parts = split(self);
    return clamp(range(self).quantile_of_logs(log_p, log_q), parts.lower, parts.upper);
  }

  std::optional<LocationScale> location_scale(const Distribution& self) const override {
    std::optional<LocationScale> form = cut_at_location(self);
    if (!form) return form;
    form->standard =
        truncated({form->standard.family, form->standard.arguments}, 0, {}).expand({}, self.count);
    form->symmetric = false;
    return form;
  }

 private:
  Range range(const Distribution& self) const {
    const Parts parts = split(self);
    return {parts.inner, parts.just_below(parts.lower), parts.upper};
  }

  /// The inner family's location and scale, if this is its upper half.
  std::optional<LocationScale> cut_at_location(const Distribution& self) const {
    if (has_upper_) return std::nullopt;
    const Parts parts = split(self);
    std::optional<LocationScale> form = inner_->location_scale(parts.inner);
    if (!form || form->exponentiated) return std::nullopt;
    const bool half = form->location.flat().node() == parts.lower.flat().node() ||
                      always(equal(form->location, parts.lower));
    return half ? form : std::nullopt;
  }

  Tensor log_normaliser(const Distribution& self) const {
    if (!proper()) return 0;
    const auto form = cut_at_location(self);
    return form && form->symmetric ? Tensor(-kLogTwo) : range(self).log_mass();
  }
};

class Censored final : public Bounded {
 public:
  using Bounded::Bounded;

  std::string name() const override { return name_with("censored"); }

  Support support(const Distribution& self) const override {
    Support range = Bounded::support(self);
    range.atoms = range.kind == Support::Kind::kReal;
    return range;
  }

  Tensor log_density(const Distribution& self, In x) const override {
    const Parts parts = split(self);
    const Tensor at_lower = has_lower_ ? less_equal(x, parts.lower) : Tensor(0);
    const Tensor at_upper = has_upper_ ? less_equal(parts.upper, x) : Tensor(0);
    Tensor value = inner_->log_density(parts.inner, x);
    if (has_lower_) value = select(at_lower, Range{parts.inner, {}, parts.lower}.log_mass(), value);
    if (has_upper_)
      value =
          select(at_upper, Range{parts.inner, parts.just_below(parts.upper), {}}.log_mass(), value);
    return select(at_lower * at_upper, 0, value);
  }

  Tensor draw(const Distribution& self) const override {
    const Parts parts = split(self);
    return clamp(inner_->draw(parts.inner), parts.lower, parts.upper);
  }
};

template <typename Wrapper>
Source with_bounds(const Source& source, In lower, In upper, const std::string& verb) {
  const bool has_lower = lower && !always(equal(lower, -kInfinity));
  const bool has_upper = upper && !always(equal(upper, kInfinity));
  if (source.family->open_rank() > 0 || !source.family->event_shape(source.arguments).empty()) {
    throw InputError("only a distribution of scalars can be " + verb + ", and " +
                     source.family->name() + " is not one");
  }
  if (!has_lower && !has_upper) return source;
  Source bounded{std::make_shared<const Wrapper>(source.family, has_lower, has_upper),
                 source.arguments};
  if (has_lower) bounded.arguments.push_back(lower);
  if (has_upper) bounded.arguments.push_back(upper);
  bounded.shape();  // Throws unless the bounds broadcast.
  return bounded;
}

}  // namespace
}  // namespace pushforward::formulas

namespace pushforward {

Source truncated(const Source& source, const Tensor& lower, const Tensor& upper) {
  return formulas::with_bounds<formulas::Truncated>(source, lower, upper, "truncated");
}

Source censored(const Source& source, const Tensor& lower, const Tensor& upper) {
  return formulas::with_bounds<formulas::Censored>(source, lower, upper, "censored");
}

Source flat(const Tensor& lower, const Tensor& upper) {
  return truncated(make_source("flat", {}), lower, upper);
}

}  // namespace pushforward
