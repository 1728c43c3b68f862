#include "model/discrete_tables.hpp"

#include <algorithm>
#include <bit>

#include "pushforward/graph/passes.hpp"

namespace pushforward {
namespace {

/// Past these, a Metropolis update is cheaper than the sum.
constexpr double kMostCopies = 10'000;
constexpr double kMostTableEntries = 1e8;
constexpr std::uint8_t kMostColours = 16;
constexpr std::uint8_t kNoColour = 255;

/// Greedy, in the variables' order. Nothing if it takes too many colours.
std::optional<std::vector<std::uint8_t>> colour(std::span<const Scope> scopes, std::size_t count) {
  std::vector<std::uint8_t> colours(count, kNoColour);
  std::vector<std::pair<std::uint32_t, std::uint32_t>> later_and_earlier;
  for (const Scope& scope : scopes) {
    if (scope.overflows()) return std::nullopt;
    for (std::size_t k = 0; k < scope.size(); ++k) {
      colours[scope[k]] = 0;
      for (std::size_t j = 0; j < k; ++j) later_and_earlier.emplace_back(scope[k], scope[j]);
    }
  }
  std::sort(later_and_earlier.begin(), later_and_earlier.end());
  for (auto edge = later_and_earlier.begin(); edge != later_and_earlier.end();) {
    const std::uint32_t variable = edge->first;
    std::uint32_t taken = 0;
    for (; edge != later_and_earlier.end() && edge->first == variable; ++edge) {
      taken |= 1U << colours[edge->second];
    }
    colours[variable] = std::countr_one(taken);
    if (colours[variable] == kMostColours) return std::nullopt;
  }
  return colours;
}

}  // namespace

std::optional<TermTable> TermTable::tabulate(const Expr& terms, std::vector<Scope> scopes,
                                             const Expr& unknown,
                                             std::span<const std::uint32_t> states) {
  const auto colours = colour(scopes, states.size());
  if (!colours) return std::nullopt;
  std::vector<std::uint32_t> colour_states(kMostColours, 1);
  for (std::size_t v = 0; v < states.size(); ++v) {
    const std::uint8_t c = (*colours)[v];
    if (c != kNoColour) colour_states[c] = std::max(colour_states[c], states[v]);
  }
  std::vector<std::uint32_t> colour_steps;
  double copies = 1;
  for (const std::uint32_t count : colour_states) {
    colour_steps.push_back(static_cast<std::uint32_t>(copies));
    copies *= count;
    if (copies > kMostCopies || copies * terms.size() > kMostTableEntries) return std::nullopt;
  }

  TermTable table;
  table.scopes_ = std::move(scopes);
  for (const std::uint8_t c : *colours)
    table.steps_.push_back(c == kNoColour ? 0 : colour_steps[c]);
  for (std::uint32_t copy = 0; copy < copies; ++copy) {
    std::vector<double> values(states.size());
    for (std::size_t v = 0; v < states.size(); ++v) {
      const std::uint8_t c = (*colours)[v];
      if (c != kNoColour)
        values[v] = std::min(copy / colour_steps[c] % colour_states[c], states[v] - 1);
    }
    Substitution substitution;
    substitution.bind(unknown, Expr(Array(std::move(values))));
    table.copies_.push_back(substitution(terms));
  }
  return table;
}

FactorTable TermTable::factor(std::size_t element, std::size_t offset) const {
  FactorTable factor{scopes_[element], static_cast<std::uint32_t>(offset + element)};
  for (std::size_t k = 0; k < factor.scope.size(); ++k) {
    factor.strides[k] = steps_[factor.scope[k]] * scopes_.size();
  }
  return factor;
}

}  // namespace pushforward
