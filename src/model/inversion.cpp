#include "model/inversion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "model/inverse_step.hpp"
#include "model/sites.hpp"
#include "model/supports.hpp"
#include "pushforward/graph/functions.hpp"

namespace pushforward {
namespace {

/// The search for the variable behind an observation gives up below this depth, or after this many
/// nodes. The maps that people write have a handful.
constexpr std::size_t kDeepestMap = 100;
constexpr std::size_t kLargestSearch = 2000;
/// How far, relatively, a computed number may be from the observed one that it should equal.
constexpr double kRoundingTolerance = 1e-9;

/// Elements of a node that must have these values, so that elements of a quantity are as observed.
struct Goal {
  Expr node;
  Positions elements;
  Expr value;
  Expr log_jacobian = 0.0;
  bool partial = false;
  Positions positions;
};

Expr at(const Expr& values, const Positions& elements) {
  return values.size() == 1 ? values : gather(values, elements);
}

bool is_selection(const Node& node) {
  return node.op == Op::kSlice || node.op == Op::kGather || node.op == Op::kBroadcast;
}

/// The element of its argument that a selection takes.
std::size_t selected(const Node& node, std::size_t element) {
  if (node.op == Op::kBroadcast) return 0;
  return node.op == Op::kSlice ? node.first() + element : node.positions()[element];
}

/// A goal on a concatenation, as one on each of its parts.
std::vector<Goal> split_goal(const Goal& goal) {
  const std::vector<Expr>& parts = goal.node->arguments;
  std::vector<std::size_t> starts{0};
  for (const Expr& part : parts) starts.push_back(starts.back() + part.size());
  std::map<std::size_t, Positions> members;
  for (std::size_t i = 0; i < goal.elements.size(); ++i) {
    const auto next = std::upper_bound(starts.begin(), starts.end(), goal.elements[i]);
    members[next - starts.begin() - 1].push_back(i);
  }
  std::vector<Goal> goals;
  for (const auto& [part, indices] : members) {
    Goal& sub = goals.emplace_back(Goal{
        parts[part], {}, at(goal.value, indices), at(goal.log_jacobian, indices), goal.partial});
    for (const std::size_t i : indices) {
      sub.elements.push_back(goal.elements[i] - starts[part]);
      sub.positions.push_back(goal.positions[i]);
    }
  }
  return goals;
}

/// The same goal on the nodes that compute its elements, rather than rearrange them.
std::vector<Goal> on_sources(Goal root) {
  std::vector<Goal> pending{std::move(root)};
  std::vector<Goal> found;
  while (!pending.empty()) {
    Goal goal = std::move(pending.back());
    pending.pop_back();
    const Node& node = *goal.node.node();
    if (node.op == Op::kConcatenate) {
      std::vector<Goal> parts = split_goal(goal);
      std::move(parts.rbegin(), parts.rend(), std::back_inserter(pending));
    } else if (is_selection(node)) {
      for (auto& element : goal.elements) element = selected(node, element);
      goal.node = Expr(node.arguments[0]);
      pending.push_back(std::move(goal));
    } else {
      found.push_back(std::move(goal));
    }
  }
  return found;
}

/// Puts the elements in increasing order. False if one appears twice.
bool sort_goal(Goal& goal) {
  Positions order(goal.elements.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](auto i, auto j) { return goal.elements[i] < goal.elements[j]; });
  Goal sorted{goal.node, {}, at(goal.value, order), at(goal.log_jacobian, order), goal.partial};
  for (const std::size_t i : order) {
    sorted.elements.push_back(goal.elements[i]);
    sorted.positions.push_back(goal.positions[i]);
  }
  goal = std::move(sorted);
  return std::adjacent_find(goal.elements.begin(), goal.elements.end()) == goal.elements.end();
}

bool covers_whole_repeats(const Positions& elements, std::size_t size) {
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (elements[i] != elements[i - i % size] / size * size + i % size) return false;
  }
  return elements.size() % size == 0;
}

bool nearly_equal(double a, double b) {
  return std::abs(a - b) <= kRoundingTolerance * std::max(1.0, std::abs(a));
}

Expr snapped_to_integers(const Array& values) {
  std::vector<double> snapped(values.values().begin(), values.values().end());
  for (double& x : snapped) x = nearly_equal(x, std::round(x)) ? std::round(x) : x;
  return Expr(Array(std::move(snapped)));
}

/// A goal for each observed quantity that has given elements which no site draws.
std::vector<std::pair<std::size_t, Goal>> computed_observations(const Story& story) {
  std::vector<std::vector<bool>> drawn(story.quantities.size());
  for (std::size_t q = 0; q < drawn.size(); ++q) {
    if (is_observed(story.quantities[q])) drawn[q].resize(story.quantities[q].value.size());
  }
  for (const Site& site : story.sites) {
    if (drawn[site.quantity].empty()) continue;
    for (const std::size_t position : site.positions) drawn[site.quantity][position] = true;
  }
  std::vector<std::pair<std::size_t, Goal>> goals;
  for (std::size_t q = 0; q < drawn.size(); ++q) {
    const Quantity& quantity = story.quantities[q];
    if (!quantity.given) continue;
    Positions positions;
    for (std::size_t i = 0; i < drawn[q].size(); ++i) {
      if (!drawn[q][i] && !std::isnan((*quantity.given)[i])) positions.push_back(i);
    }
    if (positions.empty()) continue;
    const Expr values = gather(Expr(*quantity.given), positions);
    for (Goal& goal :
         on_sources({quantity.value.flat(), positions, values, 0.0, false, positions})) {
      goals.emplace_back(q, std::move(goal));
    }
  }
  return goals;
}

/// An element that the model sets to a constant must be given as that constant.
void check_constant(const Quantity& quantity, const Goal& goal) {
  for (std::size_t i = 0; i < goal.elements.size(); ++i) {
    const double defined = goal.node.constant()[goal.elements[i]];
    const double given = goal.value.constant()[i];
    if (std::isnan(defined) || nearly_equal(defined, given)) continue;
    throw ModelError(quantity.place,
                     fmt::format("{} is {} in the data, but the model makes it {}",
                                 element_name(quantity, goal.positions[i]), given, defined));
  }
}

/// The nodes that the goals give in full, and the selections of what they give in part. A later
/// step of a recurrence then reads an earlier observation, rather than the noise behind it.
std::vector<Pin> pins_of(const std::vector<std::pair<std::size_t, Goal>>& goals) {
  std::unordered_map<const Node*, std::vector<double>> known;
  std::vector<Expr> roots;
  for (const auto& [quantity, goal] : goals) {
    std::vector<double>& values = known[goal.node.node()];
    values.resize(goal.node.size(), std::numeric_limits<double>::quiet_NaN());
    for (std::size_t i = 0; i < goal.elements.size(); ++i) {
      values[goal.elements[i]] = goal.value.constant()[i];
    }
    roots.push_back(goal.node);
  }
  std::vector<Pin> pins;
  for (const Expr& node : topological_order(roots)) {
    const bool selects = is_selection(*node.node());
    const auto source = known.find(selects ? node->arguments[0].node() : node.node());
    if (source == known.end() || node->op == Op::kInput) continue;
    std::vector<double> values(node.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = source->second[selects ? selected(*node.node(), i) : i];
    }
    if (std::any_of(values.begin(), values.end(), [](double x) { return std::isnan(x); })) continue;
    pins.push_back({node, Expr(Array(std::move(values)))});
  }
  return pins;
}

class Inverter {
 public:
  explicit Inverter(const Story& story) : story_(story), taken_(story.sites.size()) {
    for (std::size_t s = 0; s < story.sites.size(); ++s) {
      const Site& site = story.sites[s];
      const Quantity& quantity = story.quantities[site.quantity];
      for (const std::size_t position : site.positions) {
        taken_[s].push_back(quantity.given && !std::isnan((*quantity.given)[position]));
      }
      const bool free = std::count(taken_[s].begin(), taken_[s].end(), false) > 0;
      site_of_[site.placeholder.flat().node()] = s;
      latest_.assume(site.placeholder.flat(), free && !is_flat(site) ? s + 1 : 0);
      ranges_.assume(site.placeholder.flat(), ranges_.within(support_of(site)));
    }
  }

  void pin(const Pin& pin) {
    latest_.assume(pin.node, 0);
    result_.pins.push_back(pin);
  }

  void solve(std::size_t quantity, const Goal& goal) {
    quantity_ = quantity;
    visits_ = 0;
    if (!solve_source(goal, 0)) {
      throw NotInvertible(story_.quantities[quantity], goal.positions[0]);
    }
  }

  Inversions take() { return std::move(result_); }

 private:
  bool solve_source(const Goal& goal, std::size_t depth) {
    const Node& node = *goal.node.node();
    if (depth > kDeepestMap || ++visits_ > kLargestSearch) return false;
    if (depth > 0 && latest_(goal.node) == 0) return false;
    if (node.op == Op::kInput) return solve_site(goal, depth);
    if (!is_elementwise(node.op)) return false;

    // The noise is usually drawn last, so the argument with the latest site is tried first.
    std::vector<std::size_t> order(node.arguments.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](std::size_t i, std::size_t j) {
      return latest_(node.arguments[i]) > latest_(node.arguments[j]);
    });
    return std::any_of(order.begin(), order.end(),
                       [&](std::size_t which) { return solve_through(goal, which, depth); });
  }

  bool solve_through(const Goal& goal, std::size_t which, std::size_t depth) {
    const Node& node = *goal.node.node();
    const Expr& argument = node.arguments[which];
    if (latest_(argument) == 0 || (argument.size() == 1 && goal.elements.size() > 1)) return false;
    std::vector<Expr> operands;
    operands.reserve(node.arguments.size());
    for (const Expr& operand : node.arguments) operands.push_back(at(operand, goal.elements));
    const auto step = inverse_step(node, which, operands, goal.value, ranges_);
    if (!step) return false;

    const Expr log_slope = log(abs(Tensor(step->slope, {step->slope.size()}))).flat();
    const std::size_t solved_before = result_.solutions.size();
    for (const Goal& source : on_sources(
             {argument, argument.size() == 1 ? Positions{0} : goal.elements, step->argument,
              goal.log_jacobian - log_slope, goal.partial || step->partial, goal.positions})) {
      if (solve_source(source, depth + 1)) continue;
      retract_to(solved_before);
      return false;
    }
    return true;
  }

  bool solve_site(Goal goal, std::size_t depth) {
    const std::size_t s = site_of_.at(goal.node.node());
    const Site& site = story_.sites[s];
    if (!sort_goal(goal) || !covers_whole_repeats(goal.elements, site.placeholder.size())) {
      return false;
    }
    const auto is_taken = [&](std::size_t element) -> bool { return taken_[s][element]; };
    if (is_flat(site) || std::any_of(goal.elements.begin(), goal.elements.end(), is_taken)) {
      return false;
    }
    const Support support = support_of(site);
    if (is_discrete(support.kind)) {
      if (!goal.value.is_constant()) return false;
      goal.value = snapped_to_integers(goal.value.constant());
      goal.log_jacobian = {};
    } else if (depth > 0 && (support.atoms || (support.kind != Support::Kind::kReal &&
                                               support.kind != Support::Kind::kOrdered))) {
      return false;
    }
    for (const std::size_t element : goal.elements) taken_[s][element] = true;
    result_.solutions.push_back(
        {s, goal.elements, goal.value, goal.log_jacobian, goal.partial, quantity_, goal.positions});
    return true;
  }

  void retract_to(std::size_t count) {
    for (; result_.solutions.size() > count; result_.solutions.pop_back()) {
      const Solution& last = result_.solutions.back();
      for (const std::size_t element : last.elements) taken_[last.site][element] = false;
    }
  }

  const Story& story_;
  /// For each site, the elements that are observed or solved for.
  std::vector<std::vector<bool>> taken_;
  std::unordered_map<const Node*, std::size_t> site_of_;
  /// 1 + the last site under a node that could be solved for; 0 if there is none.
  NodeMemo<std::size_t> latest_{[](const Node&, std::span<const std::size_t> sites) {
    return sites.empty() ? 0 : *std::max_element(sites.begin(), sites.end());
  }};
  Ranges ranges_;
  Inversions result_;
  std::size_t quantity_ = 0;
  std::size_t visits_ = 0;
};

}  // namespace

Inversions invert_observed_maps(const Story& story) {
  auto goals = computed_observations(story);
  for (const auto& [quantity, goal] : goals) {
    if (goal.node.is_constant()) check_constant(story.quantities[quantity], goal);
  }
  std::erase_if(goals, [](const auto& entry) { return entry.second.node.is_constant(); });
  if (goals.empty()) return {};

  Inverter inverter(story);
  for (const Pin& pin : pins_of(goals)) inverter.pin(pin);
  for (const auto& [quantity, goal] : goals) inverter.solve(quantity, goal);
  return inverter.take();
}

NotInvertible::NotInvertible(const Quantity& observed, std::size_t position)
    : ModelError(observed.place,
                 element_name(observed, position) +
                     " is observed, but it is not an invertible element-wise map of a random "
                     "variable of its own, so it has no likelihood. Give it a distribution with "
                     "`~`, or fit the model's params by simulation with `calibrate`") {}

}  // namespace pushforward
