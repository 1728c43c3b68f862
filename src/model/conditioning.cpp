#include "model/conditioning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/sites.hpp"

namespace pushforward {
namespace {

/// The parts of each site.
using SiteParts = std::vector<std::vector<Part>>;

Array given_values(const Site& site, const Array& given) {
  const Positions& positions = site.positions;
  const auto gap = std::adjacent_find(positions.begin(), positions.end(),
                                      [](auto a, auto b) { return b != a + 1; });
  if (gap == positions.end()) return given.view({positions.size()}, positions[0]);
  return gather(Expr(given), positions).constant();
}

void check_partly_observable(const Story& story, const Site& site, std::size_t repeat) {
  const Support support = support_of(site);
  if (support.kind == Support::Kind::kReal && !support.lower && !support.upper) return;
  const std::size_t position = site.positions[repeat * site.placeholder.size()];
  throw ModelError(
      site.place,
      fmt::format("the draw from {} that starts at {} is partly missing; its elements constrain "
                  "each other, so give all of them or none",
                  site.distribution.family->name(),
                  element_name(story.quantities[site.quantity], position)));
}

/// Until their ancestry is known, wholly latent repeats are kDrawn.
std::vector<Part> split_site(const Story& story, std::size_t index, std::vector<Part> solved) {
  const Site& site = story.sites[index];
  const Quantity& quantity = story.quantities[site.quantity];
  const std::size_t size = site.placeholder.size();
  if (site.positions.empty()) return {};
  std::vector<Treatment> treatments(site.distribution.count, Treatment::kDrawn);
  Tensor given;
  if (quantity.given && is_observed(quantity)) {
    const Array values = given_values(site, *quantity.given);
    given = site.placeholder.with_flat(Expr(values));
    for (std::size_t repeat = 0; repeat < treatments.size(); ++repeat) {
      const auto event = values.values().subspan(repeat * size, size);
      const std::size_t missing =
          std::count_if(event.begin(), event.end(), [](double x) { return std::isnan(x); });
      if (missing == size) continue;
      if (missing > 0) check_partly_observable(story, site, repeat);
      treatments[repeat] = missing == 0 ? Treatment::kGiven : Treatment::kSampled;
    }
  }
  for (const Part& part : solved) {
    for (const std::size_t repeat : part.repeats) treatments[repeat] = Treatment::kSolved;
  }
  std::vector<Part> parts = std::move(solved);
  for (const Treatment treatment : {Treatment::kGiven, Treatment::kSampled, Treatment::kDrawn}) {
    Part part = part_of(index, treatments, treatment);
    if (part.count == 0) continue;
    if (treatment != Treatment::kDrawn) part.given = take_repeats(given, part.repeats);
    parts.push_back(std::move(part));
  }
  return parts;
}

SiteParts split_sites(const Story& story, std::vector<Solution> solutions) {
  SiteParts parts(story.sites.size());
  for (Solution& solution : solutions) {
    const std::size_t size = story.sites[solution.site].placeholder.size();
    Part part{solution.site, Treatment::kSolved};
    for (std::size_t i = 0; i < solution.elements.size(); i += size) {
      part.repeats.push_back(solution.elements[i] / size);
    }
    part.count = part.repeats.size();
    part.solution = std::make_shared<const Solution>(std::move(solution));
    parts[part.site].push_back(std::move(part));
  }
  for (std::size_t s = 0; s < parts.size(); ++s)
    parts[s] = split_site(story, s, std::move(parts[s]));
  return parts;
}

/// A depth-first search for the sites that some roots depend on, through arguments and solutions.
class Ancestry {
 public:
  Ancestry(const Story& story, const SiteParts& parts, const std::vector<Pin>& pins)
      : story_(story), parts_(parts) {
    for (std::size_t s = 0; s < parts.size(); ++s) {
      site_of_[story.sites[s].placeholder.flat().node()] = s;
    }
    for (const Pin& pin : pins) finished_[pin.node.node()] = true;
  }

  void visit(const Expr& root) {
    pending_.push_back({root.node()});
    while (!pending_.empty()) {
      Step& step = pending_.back();
      if (step.entered) {
        leave(step.node);
        continue;
      }
      const auto [entry, is_new] = finished_.try_emplace(step.node, false);
      if (is_new) {
        step.entered = true;
        push_dependencies(step.node);
      } else if (entry->second) {
        pending_.pop_back();
      } else {
        refuse_cycle();
      }
    }
  }

  /// The sites reached so far, each after those that it depends on.
  const std::vector<std::size_t>& sites() const { return order_; }

 private:
  struct Step {
    const Node* node;
    bool entered = false;
  };

  void push_dependencies(const Node* node) {
    for (const Expr& argument : node->arguments) pending_.push_back({argument.node()});
    if (node->op != Op::kInput) return;
    const std::size_t s = site_of_.at(node);
    for (const Tensor& argument : story_.sites[s].distribution.arguments) {
      if (argument) pending_.push_back({argument.flat().node()});
    }
    for (const Part& part : parts_[s]) {
      if (!part.solution) continue;
      pending_.push_back({part.solution->value.node()});
      if (part.solution->log_jacobian) pending_.push_back({part.solution->log_jacobian.node()});
    }
  }

  void leave(const Node* node) {
    finished_[node] = true;
    if (node->op == Op::kInput) order_.push_back(site_of_.at(node));
    pending_.pop_back();
  }

  /// Only a solution can close a cycle: one of its other operands depends on what it solves for.
  [[noreturn]] void refuse_cycle() const {
    for (auto step = pending_.rbegin(); step != pending_.rend(); ++step) {
      if (!step->entered || step->node->op != Op::kInput) continue;
      for (const Part& part : parts_[site_of_.at(step->node)]) {
        if (!part.solution) continue;
        throw NotInvertible(story_.quantities[part.solution->quantity],
                            part.solution->positions[0]);
      }
    }
    throw Error("a site of the story depends on itself");
  }

  const Story& story_;
  const SiteParts& parts_;
  std::unordered_map<const Node*, std::size_t> site_of_;
  std::unordered_map<const Node*, bool> finished_;
  std::vector<Step> pending_;
  std::vector<std::size_t> order_;
};

bool holds_evidence(const std::vector<Part>& parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [](const Part& part) { return part.treatment != Treatment::kDrawn; });
}

/// Latent scalars with fixed priors go first, so that the centring map can follow a noise scale
/// that the text defines later. The start of a chain stays with its chain.
bool goes_first(const Story& story, const Site& site, const std::vector<Part>& parts) {
  return is_root(site) && site.distribution.event.empty() && !holds_evidence(parts) &&
         site.positions.size() == story.quantities[site.quantity].value.size();
}

/// Makes kSampled what an observation or a factor depends on.
void mark_informed(const Story& story, const std::vector<Pin>& pins, SiteParts& parts) {
  Ancestry ancestry(story, parts, pins);
  for (const Factor& factor : story.factors) ancestry.visit(factor.terms.flat());
  for (std::size_t s = 0; s < parts.size(); ++s) {
    const Site& site = story.sites[s];
    if (is_flat(site) && support_of(site).lower && support_of(site).upper) {
      ancestry.visit(site.placeholder.flat());
    }
    if (!holds_evidence(parts[s])) continue;
    for (const Tensor& argument : site.distribution.arguments) {
      if (argument) ancestry.visit(argument.flat());
    }
    for (const Part& part : parts[s]) {
      if (part.solution) ancestry.visit(part.solution->value);
    }
  }
  for (const std::size_t s : ancestry.sites()) {
    for (Part& part : parts[s]) {
      if (part.treatment == Treatment::kDrawn) part.treatment = Treatment::kSampled;
    }
  }
}

/// The story's order, unless a solution needs a later site first.
std::vector<std::size_t> site_order(const Story& story, const std::vector<Pin>& pins,
                                    const SiteParts& parts) {
  Ancestry ancestry(story, parts, pins);
  for (const Site& site : story.sites) ancestry.visit(site.placeholder.flat());
  return ancestry.sites();
}

}  // namespace

StoryPlan condition(Story story, const std::vector<bool>& unsummable) {
  story = pool_local_variables(std::move(story));
  auto [solutions, pins] = invert_observed_maps(story);
  const bool reorder = !solutions.empty();
  SiteParts by_site = split_sites(story, std::move(solutions));

  std::vector<std::size_t> order(by_site.size());
  std::iota(order.begin(), order.end(), 0);
  if (reorder) order = site_order(story, pins, by_site);
  std::stable_partition(order.begin(), order.end(), [&](std::size_t s) {
    return goes_first(story, story.sites[s], by_site[s]);
  });
  mark_informed(story, pins, by_site);

  std::vector<Part> parts;
  for (const std::size_t s : order) {
    std::move(by_site[s].begin(), by_site[s].end(), std::back_inserter(parts));
  }
  return make_plan(std::move(story), std::move(parts), std::move(pins), unsummable);
}

}  // namespace pushforward
