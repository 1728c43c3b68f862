// The operations that make measures from measures.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "algebra/narration.hpp"
#include "numerics/text.hpp"

namespace pushforward {
namespace {

using Telling = std::function<Value(Narration&, const Label&)>;

Measure around(const Measure& inner, Telling tell) {
  return Measure(Measure::Recipe{std::move(tell), inner.recipe().depth + 1});
}

/// For a value that is computed from its draws, and is not itself the last of them.
Telling derived(std::function<Value(Narration&)> compute) {
  return [compute = std::move(compute)](Narration& narration, const Label& label) {
    return narration.derive(label, [&] { return compute(narration); });
  };
}

Label checked_label(std::string name, std::vector<std::size_t> element, Quantity::Role role) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) || c == '_' || c >= 0x80; };
  if (name.empty() || !std::all_of(name.begin(), name.end(), allowed)) {
    throw InputError("a variable's name has only letters, digits and underscores, unlike " +
                     in_quotes(name));
  }
  return {std::move(name), std::move(element), role};
}

Measure labelled(const Measure& measure, const Label& label) {
  return around(measure,
                derived([=](Narration& narration) { return narration.tell(measure, label); }));
}

}  // namespace

Value Narrator::operator()(const Measure& measure) const { return narration_->tell(measure); }

Value Narrator::operator()(const std::string& name, const Measure& measure) const {
  return narration_->tell(measure.named(name));
}

void Narrator::factor(const Tensor& terms) const { narration_->add_factor(terms); }

Measure::Measure(Recipe recipe) : recipe_(std::make_shared<const Recipe>(std::move(recipe))) {
  if (recipe_->depth > kDeepestMeasure) refuse_depth();
}

Measure::Measure(std::function<Value(const Narrator& draw)> story)
    : Measure(Recipe{derived([story = std::move(story)](Narration& narration) {
        return story(Narrator(narration.shared_from_this()));
      })}) {}

Measure Measure::map(Map map) const {
  return around(*this, derived([inner = *this, map = std::move(map)](Narration& narration) {
    return map(narration.tell(inner));
  }));
}

Measure Measure::flatmap(const MarkovKernel& kernel) const {
  return around(*this, [inner = *this, kernel](Narration& narration, const Label& label) {
    return narration.tell(kernel(narration.tell(inner)), label);
  });
}

Measure Measure::chain(const MarkovKernel& step, std::size_t length) const {
  if (length == 0) throw InputError("a chain has at least one state");
  return around(*this, derived([start = *this, step, length](Narration& narration) {
    std::vector<Value> states{narration.tell(start)};
    for (std::size_t t = 0; t + 1 < length; ++t) {
      states.push_back(narration.in_step(t, [&] { return narration.tell(step(states.back())); }));
    }
    return stack_values(states);
  }));
}

Measure Measure::iid(std::size_t count) const {
  if (recipe_->source) {
    Shape shape = recipe_->shape;
    shape.insert(shape.begin(), count);
    return {*recipe_->source, shape};
  }
  return around(*this, derived([inner = *this, count](Narration& narration) {
    return narration.repeat(inner, count);
  }));
}

Measure Measure::named(std::string name, std::vector<std::size_t> element) const {
  return labelled(*this,
                  checked_label(std::move(name), std::move(element), Quantity::Role::kRandom));
}

Measure Measure::condition(Data observations) const {
  return around(*this, [inner = *this, observations = std::move(observations)](Narration& narration,
                                                                               const Label& label) {
    return narration.observe(inner, observations, label);
  });
}

MarkovKernel MarkovKernel::then(const MarkovKernel& next) const {
  return [first = *this, next](const Value& point) { return first(point).flatmap(next); };
}

MarkovKernel MarkovKernel::iterate(std::size_t steps) const {
  return [step = *this, steps](const Value& point) {
    return Measure(Measure::Recipe{derived([=](Narration& narration) {
      Value state = point;
      for (std::size_t t = 0; t < steps; ++t) {
        state = narration.in_step(t, [&] { return narration.tell(step(state)); });
      }
      return state;
    })});
  };
}

MarkovKernel MarkovKernel::through(Measure::Map forward, Measure::Map inverse) const {
  return [step = *this, forward = std::move(forward), inverse = std::move(inverse)](
             const Value& point) { return step(forward(point)).map(inverse); };
}

Measure dirac(Value point) {
  return Measure([point = std::move(point)](const Narrator&) { return point; });
}

Measure product(std::vector<Measure> factors) {
  return Measure([factors = std::move(factors)](const Narrator& draw) {
    std::vector<Value> parts;
    parts.reserve(factors.size());
    for (const Measure& factor : factors) parts.push_back(draw(factor));
    return Value::tuple(std::move(parts));
  });
}

Measure product(const std::vector<std::pair<std::string, Measure>>& factors) {
  return Measure([factors](const Narrator& draw) {
    std::vector<std::pair<std::string, Value>> fields;
    fields.reserve(factors.size());
    for (const auto& [name, factor] : factors) fields.emplace_back(name, draw(name, factor));
    return Value::record(fields);
  });
}

Measure parameter(std::string name, const Shape& shape, const Tensor& lower, const Tensor& upper) {
  return labelled(Measure(flat(lower, upper), shape),
                  checked_label(std::move(name), {}, Quantity::Role::kParameter));
}

Storyteller storyteller(Measure measure) {
  return [measure = std::move(measure)](const Data& data) {
    auto [story, value, conditioned] = Narration::run(measure, {}, data);
    if (conditioned || data.empty()) return std::move(story);
    std::vector<std::string> names;
    for (const Quantity& quantity : story.quantities) {
      if (data.contains(quantity.name)) return std::move(story);
      if (!quantity.hidden) names.push_back(quantity.name);
    }
    throw InputError("the data has none of the measure's variables, which are " +
                     list_names(names));
  };
}

Storyteller storyteller(std::function<Measure(const Data&)> measure_of) {
  return [measure_of = std::move(measure_of)](const Data& data) {
    return Narration::run(measure_of(data), {}, data).story;
  };
}

}  // namespace pushforward
