#include "algebra/narration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "model/node_memo.hpp"
#include "numerics/text.hpp"

namespace pushforward {
namespace {

/// The innermost narration that this thread is running.
thread_local const Narration* running = nullptr;

/// Gives a variable another value until the end of the scope.
template <class T>
class Scoped {
 public:
  Scoped(T& variable, T value)
      : variable_(variable), earlier_(std::exchange(variable, std::move(value))) {}
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { variable_ = std::move(earlier_); }

 private:
  T& variable_;
  T earlier_;
};

template <class T>
std::vector<T> followed_by(std::vector<T> items, T last) {
  items.push_back(std::move(last));
  return items;
}

/// 0, 1, ..., one number in each repeat.
Tensor repeat_numbers(std::size_t count) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  return {Expr(Array(std::move(numbers))), {}, count};
}

bool same_observations(const Array& a, const Array& b) {
  const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  return a.shape() == b.shape() &&
         (a.values().data() == b.values().data() ||
          std::equal(a.values().begin(), a.values().end(), b.values().begin(), same));
}

[[noreturn]] void refuse_second_observation(const std::string& name) {
  throw InputError(fmt::format("{} is conditioned on twice, with different values", name));
}

/// "_normal": what a fit calls the draws that have no name.
std::string hidden_name(const Source& source) {
  std::string name = "_" + source.family->name();
  std::replace(name.begin(), name.end(), ' ', '_');
  return name;
}

}  // namespace

/// A conditioned measure that is drawn after others. A story has one normaliser, which can stand
/// for this measure's own only if its observations do not depend on those outer draws.
class Narration::InnerCondition {
 public:
  explicit InnerCondition(const Data& observations) : observations_(observations) {}

  void add_site(const Site& site) {
    const std::vector<Tensor>& arguments = site.distribution.arguments;
    const bool follows = std::any_of(arguments.begin(), arguments.end(), [&](const Tensor& x) {
      return x && follows_outer_(x.flat()) != 0;
    });
    follows_outer_.assume(site.placeholder.flat(), static_cast<char>(follows));
  }

  void check(const std::string& name, const Tensor& value) {
    if (!observations_.contains(name) || follows_outer_(value.flat()) == 0) return;
    throw InputError(
        fmt::format("cannot condition on {} inside a kernel, since it depends on a draw made "
                    "outside: name it there, and condition the whole measure",
                    in_quotes(name)));
  }

 private:
  const Data& observations_;
  /// A placeholder that add_site() has not seen is an outer draw.
  NodeMemo<char> follows_outer_{[](const Node& node, std::span<const char> arguments) {
    return static_cast<char>(node.op == Op::kInput ||
                             std::count(arguments.begin(), arguments.end(), 1) > 0);
  }};
};

void refuse_depth() {
  throw InputError(fmt::format(
      "measures may nest {} deep; repeat a kernel with chain or iterate instead", kDeepestMeasure));
}

Narration::Result Narration::run(const Measure& measure, const Label& label, const Data& data) {
  const auto narration = std::make_shared<Narration>();
  // A Narrator may outlive this call, and must then find the narration closed.
  const Scoped open(narration->builder_, {StoryBuilder(kLargestVariable)});
  const Scoped<const Narration*> innermost(running, narration.get());
  narration->observations_ = {&data};
  Value value = narration->tell(measure, label);
  if (narration->quantities_.empty()) narration->derive({"value"}, [&] { return value; });
  return {std::move(narration->builder()).finish(), std::move(value), narration->conditioned_};
}

StoryBuilder& Narration::builder() {
  if (!builder_) throw InputError("draw was called after the function that it was given to ended");
  return *builder_;
}

Value Narration::tell(const Measure& measure, const Label& label) {
  builder();
  if (depth_ == kDeepestMeasure) refuse_depth();
  const Scoped deeper(depth_, depth_ + 1);
  return measure.recipe().tell(*this, label);
}

std::optional<Array> Narration::observation_of(const std::string& name) const {
  std::optional<Array> given;
  for (const Data* data : observations_) {
    const auto found = data->find(name);
    if (found == data->end()) continue;
    if (given && !same_observations(*given, found->second)) refuse_second_observation(name);
    given = found->second;
  }
  return given;
}

StoryBuilder::Target Narration::target_of(const Label& label) {
  const std::optional<Array> given = observation_of(label.name);
  const auto [entry, is_new] = quantities_.try_emplace(label.name);
  if (is_new) {
    const bool observed = given && label.role != Quantity::Role::kParameter;
    conditioned_ = conditioned_ || observed;
    entry->second = builder().declare(
        {.name = label.name, .role = label.role, .given = given, .listed = observed});
  }
  const std::optional<Array>& declared = builder().quantity(entry->second).given;
  if (given && !(declared && same_observations(*declared, *given))) {
    refuse_second_observation(label.name);
  }
  StoryBuilder::Target target{entry->second, steps_, repeats_};
  for (const std::size_t position : label.element) {
    target.subscripts.emplace_back(static_cast<double>(position));
  }
  return target;
}

Tensor Narration::draw(const Source& source, const Shape& shape, const Label& label) {
  StoryBuilder::Target target{.repeats = repeats_};
  if (label.name.empty()) {
    target.quantity = builder().declare({.name = hidden_name(source), .hidden = true});
    if (repeats_ > 1) target.subscripts = {repeat_numbers(repeats_)};
  } else {
    target = target_of(label);
  }
  builder().fit(target, shape, {});
  builder().draw(target, source, 0, {});
  Tensor value = builder().read(target.quantity, target.subscripts, {});
  for (InnerCondition* inner : inner_conditions_) {
    for (const Site* site : builder().sites_within(value.flat())) inner->add_site(*site);
    inner->check(label.name, value);
  }
  return value;
}

Value Narration::derive(const Label& label, const std::function<Value()>& compute) {
  const std::size_t first_site = builder().site_count();
  Value value = compute();
  if (label.name.empty()) return value;
  for (const auto& [name, tensor] : value.leaves(label.name)) {
    const StoryBuilder::Target target = target_of({name, label.element});
    const Shape shape = builder().fit(target, tensor.shape(), {});
    if (element_count(shape) != tensor.size()) {
      throw InputError(fmt::format(
          "the data gives {} shape {}, but its measure has shape {}; iid makes independent copies",
          name, describe(shape), describe(tensor.shape())));
    }
    builder().assign(target, tensor, {}, first_site);
    for (InnerCondition* inner : inner_conditions_) inner->check(name, tensor);
  }
  return value;
}

void Narration::add_factor(const Tensor& terms) {
  builder().add_factor({broadcast_to(terms, terms.shape(), repeats_)});
  conditioned_ = true;
}

Value Narration::in_step(std::size_t step, const std::function<Value()>& body) {
  const Scoped inner(steps_, followed_by(steps_, Tensor(static_cast<double>(step))));
  return body();
}

Value Narration::repeat(const Measure& measure, std::size_t count) {
  if (count == 0 || count > kLargestVariable) {
    throw InputError(fmt::format("iid makes 1 to {} copies, not {}", kLargestVariable, count));
  }
  if (repeats_ > 1) {
    std::vector<Value> copies;
    copies.reserve(count);
    for (std::size_t i = 0; i < count; ++i)
      copies.push_back(in_step(i, [&] { return tell(measure); }));
    return stack_values(copies);
  }
  const Scoped inner(steps_, followed_by(steps_, repeat_numbers(count)));
  const Scoped at_once(repeats_, count);
  const Value value = tell(measure);
  std::vector<Tensor> stacked;
  for (const auto& [name, tensor] : value.leaves("")) {
    Shape shape = tensor.shape();
    shape.insert(shape.begin(), count);
    stacked.emplace_back(broadcast_to(tensor, tensor.shape(), count).flat(), std::move(shape));
  }
  return value.with_leaves(stacked);
}

Value Narration::observe(const Measure& measure, const Data& observations, const Label& label) {
  const Scoped given(observations_, followed_by(observations_, &observations));
  InnerCondition inner(observations);
  const Scoped watched(inner_conditions_, builder().site_count() == 0
                                              ? inner_conditions_
                                              : followed_by(inner_conditions_, &inner));
  Value value = tell(measure, label);
  for (const auto& [name, values] : observations) {
    const auto found = quantities_.find(name);
    if (found != quantities_.end() && builder().quantity(found->second).given) continue;
    std::vector<std::string> names;
    for (const auto& [known, number] : quantities_) {
      if (known != name) names.push_back(known);
    }
    throw InputError(fmt::format("cannot condition on {}: the measure names no such variable{}",
                                 in_quotes(name), did_you_mean(name, names)));
  }
  return value;
}

bool Narration::counts_from_one(const Tensor& subscript, std::size_t length) const {
  if (!builder_) return false;
  const auto is = [](const Tensor& bound, double number) {
    return bound && bound.is_constant() && bound.flat().constant()[0] == number;
  };
  const std::vector<const Site*> sites = builder_->sites_within(subscript.flat());
  return std::any_of(sites.begin(), sites.end(), [&](const Site* site) {
    const Support support = site->distribution.family->support(site->distribution);
    return is(support.lower, 1) && is(support.upper, static_cast<double>(length));
  });
}

Tensor index_from_zero(const Tensor& array, std::span<const Tensor> subscripts) {
  for (std::size_t axis = 0; axis < std::min(subscripts.size(), array.rank()); ++axis) {
    if (running == nullptr || !running->counts_from_one(subscripts[axis], array.shape()[axis]))
      continue;
    throw InputError(fmt::format(
        "this draw counts from 1 to {}, but positions count from 0: index with the draw minus 1",
        array.shape()[axis]));
  }
  return index(array, subscripts);
}

}  // namespace pushforward
