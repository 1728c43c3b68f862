#include "model/discrete_sum.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "graph/numbering.hpp"
#include "model/discrete_tables.hpp"
#include "pushforward/graph/functions.hpp"
#include "pushforward/graph/passes.hpp"

namespace pushforward {
namespace {

/// Each attempt gives up the latents that stopped the one before.
constexpr int kAttempts = 4;
/// Tabulating an array costs as much as all the variables, so past this many the arrays are joined.
constexpr std::size_t kMostSeparateArrays = 64;

/// One attempt to sum out all of some latents.
class Summation {
 public:
  Summation(std::span<const FiniteLatent> latents, std::vector<std::size_t> chosen)
      : latents_(latents), chosen_(std::move(chosen)) {
    for (const std::size_t k : chosen_) {
      starts_.push_back(states_.size());
      states_.resize(states_.size() + latents[k].placeholder.size(), latents[k].states);
    }
    unknown_ = Expr::input(states_.size());
  }

  /// Returns the latents that are in the way, in order. If there are none, result() is ready.
  std::vector<std::size_t> attempt(std::span<const Expr> terms) {
    const std::vector<Expr> arrays = dependent_arrays(terms);
    std::vector<std::vector<Scope>> scopes = find_scopes(arrays, unknown_);
    std::vector<Expr> entangled;
    for (std::size_t t = 0; t < arrays.size(); ++t) {
      scopes[t].resize(arrays[t].size());
      if (auto table = TermTable::tabulate(arrays[t], std::move(scopes[t]), unknown_, states_)) {
        tables_.push_back(std::move(*table));
      } else {
        entangled.push_back(originals_[t]);
      }
    }
    if (!entangled.empty()) return latents_in(entangled);
    whole_ = network([](std::uint32_t) { return true; });
    std::vector<std::size_t> obstacles;
    for (const std::uint32_t variable : whole_.plan->stuck) {
      const auto after = std::upper_bound(starts_.begin(), starts_.end(), variable);
      obstacles.push_back(chosen_[after - starts_.begin() - 1]);
    }
    return obstacles;
  }

  SummedOut result() {
    SummedOut summed{marginal_terms(), std::vector<Expr>(latents_.size()),
                     std::vector<Expr>(latents_.size())};
    const Expr draws = draw_states(whole_.plan, whole_.tables);
    const Expr modes = most_probable_states(whole_.plan, whole_.tables);
    for (std::size_t j = 0; j < chosen_.size(); ++j) {
      summed.draws[chosen_[j]] = values_of(j, draws);
      summed.modes[chosen_[j]] = values_of(j, modes);
    }
    return summed;
  }

 private:
  struct Network {
    std::shared_ptr<const EliminationPlan> plan;
    Expr tables;
  };

  /// The values of chosen latent j, from every variable's state.
  Expr values_of(std::size_t j, const Expr& states) const {
    const FiniteLatent& latent = latents_[chosen_[j]];
    return slice(states, starts_[j], latent.placeholder.size()) + latent.lowest;
  }

  /// The terms that depend on the latents, as functions of unknown_. It sets the others aside.
  std::vector<Expr> dependent_arrays(std::span<const Expr> terms) {
    // One array for each lowest value, so that the steps of a loop are slices of the same node.
    std::map<double, Expr> shifted;
    Substitution substitution;
    for (std::size_t j = 0; j < chosen_.size(); ++j) {
      const FiniteLatent& latent = latents_[chosen_[j]];
      Expr& values = shifted[latent.lowest];
      if (!values) values = unknown_ + latent.lowest;
      substitution.bind(latent.placeholder, slice(values, starts_[j], latent.placeholder.size()));
    }
    std::vector<Expr> arrays;
    for (Expr term : terms) {
      while (term->op == Op::kSum) term = Expr(term->arguments[0]);
      Expr rewritten = substitution(term);
      (rewritten.node() == term.node() ? others_ : originals_).push_back(term);
      if (rewritten.node() != term.node()) arrays.push_back(std::move(rewritten));
    }
    if (arrays.size() <= kMostSeparateArrays) return arrays;
    originals_ = {concatenate(originals_)};
    return {reroll(arrays)};
  }

  std::vector<std::size_t> latents_in(std::span<const Expr> terms) const {
    const Numbering used(terms);
    std::vector<std::size_t> found;
    std::copy_if(chosen_.begin(), chosen_.end(), std::back_inserter(found),
                 [&](std::size_t k) { return used.contains(latents_[k].placeholder); });
    return found;
  }

  /// The factors of the included variables, and a plan to eliminate them.
  template <class Included>
  Network network(Included included) const {
    std::vector<Expr> entries{0.0};
    std::size_t size = 1;
    std::vector<FactorTable> factors;
    std::vector<bool> mentioned(states_.size());
    for (const TermTable& table : tables_) {
      const std::size_t before = factors.size();
      for (std::size_t i = 0; i < table.scopes().size(); ++i) {
        const Scope& scope = table.scopes()[i];
        if (scope.size() > 0 && included(scope[0])) factors.push_back(table.factor(i, size));
        for (const std::uint32_t variable : scope) mentioned[variable] = true;
      }
      if (factors.size() == before) continue;
      entries.insert(entries.end(), table.copies().begin(), table.copies().end());
      size += table.copies().size() * table.scopes().size();
    }
    for (std::uint32_t variable = 0; variable < states_.size(); ++variable) {
      if (!mentioned[variable] && included(variable)) factors.emplace_back().scope.insert(variable);
    }
    return {plan_elimination(states_, std::move(factors)), concatenate(entries)};
  }

  /// The log marginal of variables that have `count` states and no neighbours. These need no plan:
  /// as element-wise operations they run in tiles, and on threads.
  Expr sum_independent(const Positions& variables, std::uint32_t count) const {
    constexpr std::uint32_t kAbsent = ~0U;
    Positions slot_of(states_.size(), kAbsent);
    for (std::size_t slot = 0; slot < variables.size(); ++slot) slot_of[variables[slot]] = slot;

    std::vector<Expr> logits(count, broadcast(0.0, variables.size()));
    for (const TermTable& table : tables_) {
      Positions elements;
      Positions slots;
      for (std::size_t i = 0; i < table.scopes().size(); ++i) {
        const Scope& scope = table.scopes()[i];
        if (scope.size() == 0 || slot_of[scope[0]] == kAbsent) continue;
        elements.push_back(i);
        slots.push_back(slot_of[scope[0]]);
      }
      for (std::size_t s = 0; s < count && !elements.empty(); ++s) {
        logits[s] =
            logits[s] + scatter_sum(gather(table.copies()[s], elements), slots, variables.size());
      }
    }
    Tensor total(logits[0], {variables.size()});
    for (std::size_t s = 1; s < count; ++s) total = log_add_exp(total, total.with_flat(logits[s]));
    return total.flat();
  }

  std::vector<Expr> marginal_terms() const {
    std::vector<Expr> terms = others_;
    std::vector<bool> linked(states_.size());
    for (const TermTable& table : tables_) {
      Positions fixed;
      for (std::size_t i = 0; i < table.scopes().size(); ++i) {
        const Scope& scope = table.scopes()[i];
        if (scope.size() == 0) fixed.push_back(i);
        if (scope.size() < 2) continue;
        for (const std::uint32_t variable : scope) linked[variable] = true;
      }
      terms.push_back(gather(table.copies()[0], std::move(fixed)));
    }
    std::map<std::uint32_t, Positions> independent;
    for (std::uint32_t variable = 0; variable < states_.size(); ++variable) {
      if (!linked[variable]) independent[states_[variable]].push_back(variable);
    }
    for (const auto& [count, variables] : independent)
      terms.push_back(sum_independent(variables, count));
    const Network chains = independent.empty()
                               ? whole_
                               : network([&](std::uint32_t variable) { return linked[variable]; });
    if (!chains.plan->steps.empty()) terms.push_back(log_partition(chains.plan, chains.tables));
    return terms;
  }

  std::span<const FiniteLatent> latents_;
  std::vector<std::size_t> chosen_;
  /// Where each chosen latent's variables start, and how many states each variable has.
  std::vector<std::size_t> starts_;
  std::vector<std::uint32_t> states_;
  Expr unknown_;
  /// The terms as they were given: those that depend on a chosen latent, and the others.
  std::vector<Expr> originals_;
  std::vector<Expr> others_;
  std::vector<TermTable> tables_;
  Network whole_;
};

}  // namespace

SummedOut sum_out(std::span<const FiniteLatent> latents, std::span<const Expr> terms) {
  std::vector<std::size_t> chosen(latents.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  for (int attempt = 0; attempt < kAttempts && !chosen.empty(); ++attempt) {
    Summation summation(latents, chosen);
    const std::vector<std::size_t> obstacles = summation.attempt(terms);
    if (obstacles.empty()) return summation.result();
    std::erase_if(chosen, [&](std::size_t k) {
      return std::binary_search(obstacles.begin(), obstacles.end(), k);
    });
  }
  const std::vector<Expr> none(latents.size());
  return {{terms.begin(), terms.end()}, none, none};
}

}  // namespace pushforward
