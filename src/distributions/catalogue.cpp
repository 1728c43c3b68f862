// The built-in families, by name.
#include "distributions/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "distributions/definition.hpp"
#include "numerics/text.hpp"
#include "pushforward/graph/node.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

using Catalogue = std::vector<std::shared_ptr<const formulas::DefinedFamily>>;

const Catalogue& catalogue() {
  static const Catalogue families = [] {
    using namespace formulas;
    Catalogue all;
    for (const auto group : {real_families, positive_families, bounded_families, count_families,
                             choice_families, multivariate_families}) {
      for (Definition& definition : group()) {
        all.push_back(std::make_shared<const DefinedFamily>(std::move(definition)));
      }
    }
    return all;
  }();
  return families;
}

/// A family whose argument, when it is link(x), is better given to another family as x.
struct LinkedForm {
  std::string_view family;
  std::size_t argument;
  std::string_view link;
  std::string_view replacement;
};
constexpr std::array kLinkedForms{
    LinkedForm{"bernoulli", 0, "inv_logit", "bernoulli_logit"},
    LinkedForm{"binomial", 1, "inv_logit", "binomial_logit"},
    LinkedForm{"poisson", 0, "exp", "poisson_log"},
    LinkedForm{"neg_binomial_2", 0, "exp", "neg_binomial_2_log"},
};

/// The name of the family to use, with `arguments` changed to suit it.
std::string_view undo_link(std::string_view family, std::vector<Tensor>& arguments) {
  const auto* form = std::ranges::find(kLinkedForms, family, &LinkedForm::family);
  if (form == kLinkedForms.end()) return family;
  Tensor& argument = arguments[form->argument];
  const Node& node = *argument.flat().node();
  if (node.op != Op::kApply || node.primitive().name != form->link) return family;
  argument = argument.with_flat(node.arguments[0]);
  return form->replacement;
}

std::string signature(const formulas::Definition& definition) {
  std::string list;
  for (const auto& parameter : definition.parameters) {
    list += fmt::format("{}{}", list.empty() ? "" : ", ", parameter.name);
  }
  return fmt::format("{}({})", definition.name, list);
}

std::shared_ptr<const formulas::DefinedFamily> find_form(std::string_view name,
                                                         std::size_t arguments) {
  std::string forms;
  for (const auto& family : catalogue()) {
    if (family->definition().name != name) continue;
    if (family->definition().parameters.size() == arguments) return family;
    forms += (forms.empty() ? "" : " or ") + signature(family->definition());
  }
  if (forms.empty()) {
    throw InputError("there is no distribution named " + in_quotes(name) +
                     did_you_mean(name, family_names()));
  }
  throw InputError("expected " + forms + ", but got " + counted(arguments, "argument"));
}

}  // namespace

std::vector<std::shared_ptr<const Family>> all_families() {
  return {catalogue().begin(), catalogue().end()};
}

std::vector<std::string> family_names() {
  std::vector<std::string> names;
  for (const auto& family : catalogue()) names.push_back(family->definition().name);
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::shared_ptr<const Family> find_family(std::string_view name, std::size_t argument_count) {
  return find_form(name, argument_count);
}

Source make_source(std::string_view family, std::vector<Tensor> arguments) {
  const auto named = find_form(family, arguments.size());
  const Shape event = named->event_shape(arguments);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (named->definition().parameters[i].domain == formulas::kLocationVector &&
        arguments[i].rank() == 0) {
      arguments[i] = broadcast_to(arguments[i], event, arguments[i].repeats());
    }
  }
  const auto chosen = find_form(undo_link(family, arguments), arguments.size());
  Source source{chosen, std::move(arguments)};
  source.shape();  // Throws unless the arguments broadcast.
  return source;
}

}  // namespace pushforward
