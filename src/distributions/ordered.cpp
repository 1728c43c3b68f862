// Vectors of independent draws, conditioned on increasing order.
#include <algorithm>
#include <set>
#include <utility>

#include "distributions/formulas.hpp"
#include "distributions/ordered_draw.hpp"
#include "pushforward/graph/node.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward::formulas {
namespace {

/// One element of a node.
using Element = std::pair<const Node*, std::size_t>;

/// The element that this one is a copy of, through any rearrangements.
Element origin_of(Element element) {
  auto& [node, position] = element;
  while (node->op == Op::kBroadcast || node->op == Op::kSlice || node->op == Op::kGather ||
         node->op == Op::kConcatenate) {
    auto part = node->arguments.begin();
    if (node->op == Op::kBroadcast) position = 0;
    if (node->op == Op::kSlice) position += node->first();
    if (node->op == Op::kGather) position = node->positions()[position];
    for (; position >= part->size(); ++part) position -= part->size();
    node = part->node();
  }
  return element;
}

/// Whether two elements are computed alike from the same values. False means that it cannot tell.
bool computed_alike(Element first, Element second) {
  std::set<std::pair<Element, Element>> seen;
  std::vector<std::pair<Element, Element>> pending{{first, second}};
  while (!pending.empty()) {
    const auto [a, i] = origin_of(pending.back().first);
    const auto [b, j] = origin_of(pending.back().second);
    pending.pop_back();
    if ((a == b && i == j) || !seen.insert({{a, i}, {b, j}}).second) continue;
    if (a->op != b->op) return false;
    if (a->op == Op::kConstant && a->array()[i] == b->array()[j]) continue;
    if (!is_elementwise(a->op) || (a->op == Op::kApply && &a->primitive() != &b->primitive()))
      return false;
    for (std::size_t k = 0; k < a->arguments.size(); ++k) {
      const Expr& x = a->arguments[k];
      const Expr& y = b->arguments[k];
      pending.push_back({{x.node(), i % x.size()}, {y.node(), j % y.size()}});
    }
  }
  return true;
}

/// Whether the elements of each vector have one distribution.
bool exchangeable(const Distribution& self) {
  return std::ranges::all_of(self.arguments, [](In argument) {
    const Node* node = argument.flat().node();
    for (std::size_t i = 0; i < node->size; ++i) {
      if (!computed_alike({node, i}, {node, i - i % argument.size()})) return false;
    }
    return true;
  });
}

/// Its arguments are those of the elements: all vectors, or all scalars if the length is left open.
class Ordered final : public Family {
 public:
  Ordered(std::shared_ptr<const Family> inner, bool open) : inner_(std::move(inner)), open_(open) {}

  std::string name() const override {
    return "ordered " + inner_->name() + (open_ ? " of any length" : "");
  }
  std::size_t open_rank() const override { return open_ ? 1 : 0; }
  bool proper() const override { return inner_->proper(); }

  std::vector<Parameter> parameters() const override {
    std::vector<Parameter> list = inner_->parameters();
    for (Parameter& parameter : list) parameter.rank = open_ ? 0 : 1;
    return list;
  }

  Shape event_shape(std::span<const Tensor> arguments) const override {
    return open_ ? Shape{} : Shape{arguments[0].shape().back()};
  }

  Support support(const Distribution& self) const override {
    return {Support::Kind::kOrdered, inner_->support(element(self, 0)).lower,
            inner_->support(element(self, self.event[0] - 1)).upper};
  }

  std::vector<Requirement> requirements(const Distribution& self) const override {
    if (open_) return inner_->requirements(element(self, 0));
    std::vector<Requirement> list = inner_->requirements(elements(self));
    for (Requirement& requirement : list) {
      requirement.holds = as_vectors(self, requirement.holds);
      requirement.value = as_vectors(self, requirement.value);
    }
    return list;
  }

  Tensor log_density(const Distribution& self, In x) const override {
    const Distribution each = elements(self);
    const Tensor values(broadcast_to(x, self.event, self.count).flat(), {}, each.count);
    Tensor terms = inner_->log_density(each, values);
    if (exchangeable(self))
      return sum(as_vectors(self, terms)) + lgamma(Tensor(self.event[0] + 1.0));

    if (!known(self)) {
      throw InputError(
          "the probability that these draws are in order depends on a latent variable, and has no "
          "exact form. Give the elements one distribution, or arguments that are known");
    }
    // The elements' own bounds may be tighter than the vector's.
    const auto [kind, lower, upper, atoms] = inner_->support(each);
    if (lower && !always(equal(lower, lower.flat().constant()[0])))
      terms = select(less(values, lower), -kInfinity, terms);
    if (upper && !always(equal(upper, upper.flat().constant()[0])))
      terms = select(less(upper, values), -kInfinity, terms);
    std::vector<double> normalisers;
    for (const OrderGrid& grid : grids(self)) normalisers.push_back(grid.log_probability());
    return sum(as_vectors(self, terms)) - Tensor(Expr(Array(normalisers)), {}, normalisers.size());
  }

  Tensor draw(const Distribution& self) const override {
    if (exchangeable(self)) return sort(as_vectors(self, inner_->draw(elements(self))));
    return draw_in_order(elements(self), self.event[0], self.count,
                         known(self) ? grids(self) : std::vector<OrderGrid>());
  }

 private:
  static bool known(const Distribution& self) {
    return std::ranges::all_of(self.arguments, &Tensor::is_constant);
  }

  static Tensor as_vectors(const Distribution& self, In scalars) {
    return {broadcast(scalars.flat(), self.count * self.event[0]), self.event, self.count};
  }

  /// The distribution of every element of every vector.
  Distribution elements(const Distribution& self) const {
    return Source{inner_, self.arguments}.expand(self.event, self.count);
  }

  /// The distribution of element k of every vector.
  Distribution element(const Distribution& self, std::size_t k) const {
    Distribution one{inner_, self.arguments, {}, self.count};
    for (Tensor& argument : one.arguments)
      argument = open_ ? argument : segment(argument, k, 1).reshape({});
    return one;
  }

  /// One for each vector, or one for all.
  std::vector<OrderGrid> grids(const Distribution& self) const {
    const std::size_t size = self.event[0];
    std::vector<OrderGrid> list;
    for (std::size_t i = 0; i < common_repeats(self.arguments); ++i) {
      Distribution vector{inner_, {}, {}, size};
      for (const Tensor& argument : self.arguments) {
        vector.arguments.emplace_back(slice(argument.flat(), i % argument.repeats() * size, size),
                                      Shape{}, size);
      }
      list.emplace_back(vector);
    }
    return list;
  }

  std::shared_ptr<const Family> inner_;
  bool open_;
};

void expect_orderable(const Source& source) {
  const bool scalars =
      source.family->open_rank() == 0 && source.family->event_shape(source.arguments).empty();
  if (scalars) {
    const Support support =
        source.family->support(source.expand(source.shape(), common_repeats(source.arguments)));
    if (support.kind != Support::Kind::kInteger && !support.atoms) return;
  }
  throw InputError("only a continuous distribution of scalars can be ordered, and " +
                   source.family->name() + " is not one");
}

}  // namespace
}  // namespace pushforward::formulas

namespace pushforward {

Source ordered(const Source& source, const Tensor& lower, const Tensor& upper) {
  formulas::expect_orderable(source);
  Source elements = truncated(source, lower, upper);
  const Shape shape = elements.shape();
  if (!shape.empty()) {
    if (shape.back() == 0) throw InputError("an ordered vector must be at least one element long");
    for (Tensor& argument : elements.arguments) {
      argument = broadcast_to(argument, broadcast_shapes(argument.shape(), {shape.back()}),
                              argument.repeats());
    }
  }
  return {std::make_shared<const formulas::Ordered>(elements.family, shape.empty()),
          elements.arguments};
}

}  // namespace pushforward
