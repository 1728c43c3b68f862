#include "language/either.hpp"

#include <array>
#include <utility>

#include "language/probability.hpp"
#include "pushforward/graph/functions.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

/// Its arguments are the condition, then those of each of the two families.
class Either final : public Family {
 public:
  explicit Either(std::array<std::shared_ptr<const Family>, 2> families)
      : families_(std::move(families)) {}

  std::string name() const override {
    return "either " + families_[0]->name() + " or " + families_[1]->name();
  }

  std::vector<Parameter> parameters() const override {
    std::vector<Parameter> all{{"condition"}};
    for (const auto& family : families_) {
      for (const Parameter& parameter : family->parameters()) all.push_back(parameter);
    }
    return all;
  }

  /// Holds both supports, so that it does not depend on the condition.
  Support support(const Distribution& self) const override {
    const Support a = families_[0]->support(branch(self, 0));
    const Support b = families_[1]->support(branch(self, 1));
    if (a.kind != b.kind || a.atoms || b.atoms) {
      throw InputError("a random choice between " + families_[0]->name() + " and " +
                       families_[1]->name() + " has no density: their values differ in kind");
    }
    return {a.kind, a.lower && b.lower ? min(a.lower, b.lower) : Tensor(),
            a.upper && b.upper ? max(a.upper, b.upper) : Tensor()};
  }

  std::vector<Requirement> requirements(const Distribution& self) const override {
    std::vector<Requirement> all;
    for (const std::size_t which : {0, 1}) {
      for (Requirement& own : families_[which]->requirements(branch(self, which))) {
        own.holds =
            select(self.arguments[0], which == 0 ? own.holds : 1, which == 0 ? 1 : own.holds);
        own.value = broadcast_to(own.value, own.holds.shape(), own.holds.repeats());
        all.push_back(std::move(own));
      }
    }
    return all;
  }

  Tensor log_density(const Distribution& self, const Tensor& x) const override {
    return select(self.arguments[0], log_density_anywhere(branch(self, 0), x),
                  log_density_anywhere(branch(self, 1), x));
  }

  Tensor draw(const Distribution& self) const override {
    const Tensor first = families_[0]->draw(branch(self, 0));
    return select(self.arguments[0], first, families_[1]->draw(branch(self, 1)));
  }

 private:
  Distribution branch(const Distribution& self, std::size_t which) const {
    const auto middle = self.arguments.end() - std::ssize(families_[1]->parameters());
    return {families_[which],
            which == 0 ? std::vector(self.arguments.begin() + 1, middle)
                       : std::vector(middle, self.arguments.end()),
            self.event, self.count};
  }

  std::array<std::shared_ptr<const Family>, 2> families_;
};

/// Within one family, a choice between distributions is a choice between their arguments.
Source blend(const Tensor& condition, Source first, const Source& second) {
  const auto parameters = first.family->parameters();
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    Shape leading = condition.shape();
    leading.resize(leading.size() + parameters[i].rank, 1);
    first.arguments[i] =
        select(condition.reshape(leading), first.arguments[i], second.arguments[i]);
  }
  return first;
}

bool draws_numbers(const Source& source) {
  return source.family->open_rank() == 0 && source.family->event_shape(source.arguments).empty();
}

}  // namespace

Source either(const Tensor& condition, const Source& first, const Source& second) {
  // A family without arguments may be a fitted density, which its name does not tell apart.
  if (first.family->name() == second.family->name() && !first.arguments.empty() &&
      first.arguments.size() == second.arguments.size()) {
    return blend(condition, first, second);
  }
  if (!draws_numbers(first) || !draws_numbers(second)) {
    throw InputError("a random choice between distributions of vectors needs them of one family");
  }
  Source choice{std::make_shared<Either>(std::array{first.family, second.family}), {condition}};
  for (const Source* part : {&first, &second}) {
    choice.arguments.insert(choice.arguments.end(), part->arguments.begin(), part->arguments.end());
  }
  return choice;
}

}  // namespace pushforward
