#include "model/binding.hpp"

#include <algorithm>

#include "model/sites.hpp"
#include "pushforward/graph/explain.hpp"

namespace pushforward {
namespace {

/// Deep enough for a scale such as sqrt(1 - rho^2) * sigma. Missing an equality only costs speed.
constexpr int kComparedDepth = 5;

bool same_to_depth(const Expr& first, const Expr& second, int depth) {
  const Node& a = *first.node();
  const Node& b = *second.node();
  if (&a == &b) return true;
  if (depth == 0 || a.op != b.op || a.size != b.size) return false;
  if (a.op == Op::kConstant) {
    const auto values = a.array().values();
    return std::equal(values.begin(), values.end(), b.array().values().begin());
  }
  if (a.op == Op::kApply && &a.primitive() != &b.primitive()) return false;
  if (a.op == Op::kSlice ? a.first() != b.first() : !is_elementwise(a.op)) return false;
  return std::equal(a.arguments.begin(), a.arguments.end(), b.arguments.begin(),
                    [&](const Expr& x, const Expr& y) { return same_to_depth(x, y, depth - 1); });
}

}  // namespace

bool same_value(const Expr& a, const Expr& b) { return same_to_depth(a, b, kComparedDepth); }

Expr flat_repeats(const Tensor& tensor, std::size_t count) {
  return broadcast_to(tensor, tensor.shape(), count).flat();
}

Tensor merge(const StoryPlan& plan, const Group& group,
             const std::function<Tensor(std::size_t part)>& tensor_of) {
  std::vector<Tensor> tensors;
  tensors.reserve(group.parts.size());
  for (const std::size_t part : group.parts) tensors.push_back(tensor_of(part));
  const auto is_shared = [&](const Tensor& tensor) {
    return tensor.repeats() == 1 && same_value(tensor.flat(), tensors[0].flat());
  };
  if (tensors.size() == 1 || !tensors[0] ||
      std::all_of(tensors.begin(), tensors.end(), is_shared)) {
    return tensors[0];
  }
  std::vector<Expr> flats;
  flats.reserve(tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    flats.push_back(flat_repeats(tensors[i], plan.parts[group.parts[i]].count));
  }
  return {reroll(flats), tensors[0].shape(), group.count};
}

Binding::Binding(const StoryPlan& plan, const Rule& rule) : plan_(plan) {
  for (const Pin& pin : plan.pins) substitution_.bind(pin.node, pin.value);
  values_.reserve(plan.parts.size());
  std::size_t first = 0;
  for (std::size_t i = 0; i < plan.parts.size(); ++i) {
    const Site& site = plan.site(plan.parts[i]);
    values_.push_back(at_place(site.place, [&] { return evaluate(i, rule); }));
    if (i + 1 < plan.parts.size() && plan.parts[i + 1].site == plan.parts[i].site) continue;
    substitution_.bind(site.placeholder.flat(), assemble(first, i + 1));
    first = i + 1;
  }
}

Tensor Binding::evaluate(std::size_t index, const Rule& rule) {
  const Part& part = plan_.parts[index];
  const Shape& event = plan_.site(part).distribution.event;
  if (part.treatment == Treatment::kGiven) return part.given;
  if (part.solution) return {substitution_(part.solution->value), event, part.count};
  return broadcast_to(rule(index, *this), event, part.count);
}

Expr Binding::assemble(std::size_t first, std::size_t last) const {
  if (last == first + 1) return values_[first].flat();
  const Distribution& whole = plan_.site(plan_.parts[first]).distribution;
  std::vector<Expr> pieces;
  Positions sources(whole.count);
  std::size_t next = 0;
  for (std::size_t i = first; i < last; ++i) {
    pieces.push_back(values_[i].flat());
    for (const std::size_t repeat : plan_.parts[i].repeats) sources[repeat] = next++;
  }
  return gather(concatenate(pieces), elements_of(sources, element_count(whole.event)));
}

Tensor Binding::operator()(const Tensor& tensor) {
  return tensor ? tensor.with_flat(substitution_(tensor.flat())) : tensor;
}

Distribution Binding::distribution(const Part& part) {
  Distribution bound = plan_.site(part).distribution;
  for (Tensor& argument : bound.arguments) argument = take_repeats((*this)(argument), part.repeats);
  bound.count = part.count;
  return bound;
}

Distribution Binding::distribution(const Group& group) {
  Distribution merged = plan_.site(plan_.first(group)).distribution;
  for (std::size_t i = 0; i < merged.arguments.size(); ++i) {
    merged.arguments[i] = merge(plan_, group, [&](std::size_t index) {
      const Part& part = plan_.parts[index];
      return take_repeats((*this)(plan_.site(part).distribution.arguments[i]), part.repeats);
    });
  }
  merged.count = group.count;
  return merged;
}

Tensor Binding::value(const Group& group) const {
  const Tensor merged = merge(plan_, group, [&](std::size_t part) { return values_[part]; });
  return broadcast_to(merged, merged.shape(), group.count);
}

Expr Binding::solved_log_jacobian(const Group& group) {
  std::vector<Expr> pieces;
  for (const std::size_t part : group.parts) {
    const Solution& solution = *plan_.parts[part].solution;
    if (!solution.log_jacobian) return {};
    pieces.push_back(broadcast(substitution_(solution.log_jacobian), solution.elements.size()));
  }
  return reroll(pieces);
}

std::string Binding::explain_failure(const Expr& expression) {
  return pushforward::explain_failure(expression, substitution_);
}

}  // namespace pushforward
