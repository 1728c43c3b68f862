#include "pushforward/model/outline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "model/conditioning.hpp"
#include "model/lowering.hpp"
#include "model/sites.hpp"
#include "model/variables.hpp"

namespace pushforward {
namespace {

/// The quantity that each named node belongs to.
using Owners = std::unordered_map<const Node*, std::size_t>;

/// Visits nodes from `pending` down, once each, as far as `enter` lets it.
template <typename Enter>
void descend(std::vector<const Node*> pending, const Enter& enter) {
  std::unordered_set<const Node*> seen;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (node->op == Op::kConstant || !seen.insert(node).second || !enter(*node)) continue;
    for (const Expr& argument : node->arguments) pending.push_back(argument.node());
  }
}

/// A derived quantity owns the nodes that compute its elements, and those that arrange them.
Owners owners_of(const Story& story) {
  Owners owners;
  for (const Site& site : story.sites) owners[site.placeholder.flat().node()] = site.quantity;
  for (std::size_t q = 0; q < story.quantities.size(); ++q) {
    descend({story.quantities[q].value.flat().node()}, [&](const Node& node) {
      const bool arranges =
          node.op == Op::kConcatenate || node.op == Op::kGather || node.op == Op::kSlice;
      return owners.try_emplace(&node, q).second && arranges;
    });
  }
  return owners;
}

/// Local variables are looked through, to what they are drawn from.
std::vector<std::string> parents_of(const Story& story, std::size_t q, const Owners& owners,
                                    const std::vector<std::vector<const Node*>>& arguments) {
  std::set<std::size_t> parents;
  std::vector<std::size_t> pending{q};
  const auto reach = [&](const Node& node, bool from_argument) {
    const auto owner = owners.find(&node);
    if (owner == owners.end()) return true;
    if (owner->second == q && !from_argument) return true;
    if (parents.insert(owner->second).second && story.quantities[owner->second].hidden) {
      pending.push_back(owner->second);
    }
    return false;
  };
  descend({story.quantities[q].value.flat().node()},
          [&](const Node& n) { return reach(n, false); });
  while (!pending.empty()) {
    const std::size_t next = pending.back();
    pending.pop_back();
    descend(arguments[next], [&](const Node& node) { return reach(node, true); });
  }
  std::vector<std::string> names;
  for (const std::size_t parent : parents) {
    if (!story.quantities[parent].hidden) names.push_back(story.quantities[parent].name);
  }
  return names;
}

std::string role_of(const Quantity& quantity) {
  if (quantity.role == Quantity::Role::kData) return "data";
  if (quantity.role == Quantity::Role::kParameter) return "parameter";
  if (quantity.given) return "observed";
  if (quantity.listed) return "generated";
  return quantity.role == Quantity::Role::kRandom ? "latent" : "derived";
}

/// Lowering checks the data. A model without a likelihood is still a sound one to simulate.
std::vector<std::string> checked_notes(const Story& story) {
  try {
    return notes_on(lower(condition(story)).plan);
  } catch (const NotInvertible& refusal) {
    return {refusal.what()};
  }
}

std::string dot_escaped(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string_view dot_style(const std::string& role) {
  if (role == "observed") return "style=filled, fillcolor=lightgrey";
  if (role == "derived") return "shape=box";
  if (role == "parameter") return "shape=diamond";
  return "shape=ellipse";
}

}  // namespace

std::string Outline::graphviz() const {
  std::string nodes;
  std::string edges;
  for (const Entry& entry : entries) {
    if (entry.role == "data") continue;
    const std::string name = dot_escaped(entry.name);
    std::string label = entry.shape.empty() ? name : name + describe(entry.shape);
    for (const std::string& family : entry.families) label += "\\n~ " + dot_escaped(family);
    nodes += fmt::format("  \"{}\" [label=\"{}\", {}];\n", name, label, dot_style(entry.role));
    for (const std::string& parent : entry.parents) {
      edges += fmt::format("  \"{}\" -> \"{}\";\n", dot_escaped(parent), name);
    }
  }
  return "digraph model {\n" + nodes + edges + "}\n";
}

Outline outline(const Story& story) {
  const Story pooled = pool_local_variables(story);
  std::vector<std::vector<const Node*>> arguments(pooled.quantities.size());
  std::vector<std::set<std::string>> families(pooled.quantities.size());
  for (const Site& site : pooled.sites) {
    if (!is_flat(site)) families[site.quantity].insert(site.distribution.family->name());
    for (const Tensor& argument : site.distribution.arguments) {
      if (argument) arguments[site.quantity].push_back(argument.flat().node());
    }
  }
  const Owners owners = owners_of(pooled);
  Outline result{.notes = checked_notes(story)};
  for (std::size_t q = 0; q < pooled.quantities.size(); ++q) {
    const Quantity& quantity = pooled.quantities[q];
    if (quantity.hidden) continue;
    result.entries.push_back({.name = quantity.name,
                              .role = role_of(quantity),
                              .shape = quantity.value.shape(),
                              .families = {families[q].begin(), families[q].end()},
                              .missing = missing_positions(quantity).size(),
                              .parents = parents_of(pooled, q, owners, arguments),
                              .place = quantity.place.brief()});
  }
  return result;
}

}  // namespace pushforward
