#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <numbers>
#include <string>
#include <vector>

#include "pushforward/graph/passes.hpp"
#include "pushforward/language/script.hpp"
#include "support/errors.hpp"

namespace pushforward {

using Numbers = std::vector<double>;

inline Story story_of(const std::string& text, const Data& data = {},
                      const BindOptions& options = {}) {
  return Script(text, "m.pf").bind(data, options);
}

inline std::string mistake_in(const std::string& text, const Data& data = {},
                              const BindOptions& options = {}) {
  return input_error_of([&] { story_of(text, data, options); });
}

inline Numbers numbers_of(const Tensor& constant) {
  const auto values = constant.flat().constant().values();
  return {values.begin(), values.end()};
}

inline const Quantity& quantity_named(const Story& story, const std::string& name) {
  for (const Quantity& quantity : story.quantities) {
    if (quantity.name == name && !quantity.hidden) return quantity;
  }
  throw Error("the story has no " + name);
}

inline std::size_t sites_of(const Story& story, const std::string& name) {
  return std::count_if(story.sites.begin(), story.sites.end(), [&](const Site& site) {
    return story.quantities[site.quantity].name == name;
  });
}

inline double log_normal(double x, double mu, double sigma) {
  return -0.5 * std::pow((x - mu) / sigma, 2) - std::log(sigma * std::sqrt(2 * std::numbers::pi));
}

struct Outcome {
  double log_density = 0;
  std::map<std::string, Numbers> values;
};

/// Runs a story with its sites at the data's values, else at those of `point`, else at arbitrary
/// ones that depend on just the element. Throws if a site depends on itself or on a later one.
inline Outcome run_story(const Story& story, const Data& point = {}) {
  Substitution known;
  const auto constant = [&](const Tensor& value) {
    Tensor result = value.with_flat(known(value.flat()));
    if (!result.is_constant()) throw Error("a value depends on a site that comes later");
    return result;
  };
  Outcome outcome;
  for (const Site& site : story.sites) {
    const Quantity& quantity = story.quantities[site.quantity];
    Distribution distribution = site.distribution;
    for (Tensor& argument : distribution.arguments) argument = constant(argument);
    const bool whole = distribution.family->support(distribution).kind == Support::Kind::kInteger;
    const auto found = point.find(quantity.name);
    Numbers values;
    for (const std::size_t position : site.positions) {
      const std::size_t key = quantity.name[0] + (quantity.hidden ? 0 : position * position / 2);
      const double arbitrary = whole ? double(1 + key % 2) : 0.5 + 0.4 * std::sin(double(key));
      values.push_back(quantity.given         ? (*quantity.given)[position]
                       : found != point.end() ? found->second[position]
                                              : arbitrary);
    }
    const Tensor x = site.placeholder.with_flat(Expr(Array(values)));
    known.bind(site.placeholder.flat(), x.flat());
    outcome.log_density +=
        sum(distribution.family->log_density(distribution, x).flat()).constant()[0];
  }
  for (const Factor& factor : story.factors) {
    outcome.log_density += sum(constant(factor.terms).flat()).constant()[0];
  }
  for (const Quantity& quantity : story.quantities) {
    if (!quantity.hidden) outcome.values[quantity.name] = numbers_of(constant(quantity.value));
  }
  return outcome;
}

inline testing::Matcher<Numbers> near_numbers(const Numbers& expected) {
  std::vector<testing::Matcher<double>> each;
  for (const double x : expected) {
    each.push_back(
        testing::NanSensitiveDoubleNear(x, std::isfinite(x) ? 1e-11 * (1 + std::abs(x)) : 0));
  }
  return testing::ElementsAreArray(each);
}

}  // namespace pushforward
