#include "model/plan.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_set>

#include "model/centring.hpp"
#include "model/noise_scales.hpp"
#include "model/sites.hpp"
#include "model/supports.hpp"

namespace pushforward {
namespace {

/// Summing over more states than this costs more than sampling the variable does.
constexpr double kMostSummedStates = 1000;
/// The map of a vector holds a matrix for each point. With a constant covariance, the density
/// itself does not, and above this length that saving is worth more than the map.
constexpr std::size_t kLongestMappedVector = 512;

/// What an expression depends on, as a set of bits.
using Reliance = std::uint8_t;
constexpr Reliance kOnLatent = 1;
constexpr Reliance kOnDiscrete = 2;

/// The quantities that start from a fixed prior and go on with priors that vary. Their start is
/// mapped with the rest, since it is observed in the same way.
std::vector<bool> chains_in(const Story& story) {
  std::vector<bool> has_fixed_start(story.quantities.size());
  std::vector<bool> is_chain(story.quantities.size());
  for (const Site& site : story.sites) {
    if (is_root(site)) {
      has_fixed_start[site.quantity] = true;
    } else if (has_fixed_start[site.quantity]) {
      is_chain[site.quantity] = true;
    }
  }
  return is_chain;
}

class Analysis {
 public:
  Analysis(StoryPlan& plan, const std::vector<bool>& unsummable)
      : plan_(plan), unsummable_(unsummable), is_chain_(chains_in(plan.story)) {
    for (const Pin& pin : plan.pins) reliance_.assume(pin.node, 0);
  }

  void add_site(std::span<Part> parts) {
    const Site& site = plan_.site(parts[0]);
    const Support support = support_of(site);
    const ValueRange latent_range = ranges_.within(support);
    const Reliance of_arguments = reliance(site.distribution.arguments);

    ValueRange site_range{ValueRange::kHuge, -ValueRange::kHuge};
    Reliance of_value = 0;
    for (Part& part : parts) {
      part.kind = support.kind;
      part.range = part.given ? ranges_(part.given.flat()) : latent_range;
      if (part.treatment != Treatment::kGiven) part.range = hull(part.range, latent_range);
      if (part.treatment == Treatment::kSampled) part.treatment = refine(part, of_arguments);
      const Reliance of_part = value_reliance(part, support);
      part.follows_discrete = ((of_arguments | of_part) & kOnDiscrete) != 0;
      site_range = hull(site_range, part.range);
      of_value |= of_part;
      join_group(part);
    }
    ranges_.assume(site.placeholder.flat(), site_range);
    reliance_.assume(site.placeholder.flat(), of_value);
  }

  bool varies(const Quantity& quantity) { return reliance({&quantity.value, 1}) != 0; }

 private:
  Reliance reliance(std::span<const Tensor> tensors) {
    Reliance all = 0;
    for (const Tensor& tensor : tensors) all |= tensor ? reliance_(tensor.flat()) : 0;
    return all;
  }

  Reliance value_reliance(const Part& part, const Support& support) {
    if (part.treatment == Treatment::kGiven) return 0;
    if (part.solution) return reliance_(part.solution->value);
    return kOnLatent | (is_discrete(support.kind) ? kOnDiscrete : 0) |
           reliance(std::vector{support.lower, support.upper});
  }

  Treatment refine(const Part& part, Reliance of_arguments) {
    if (part.kind == Support::Kind::kInteger) {
      const bool refused = !unsummable_.empty() && unsummable_[part.site];
      const bool few = part.range.bounded() && part.range.high - part.range.low < kMostSummedStates;
      return few && !refused ? Treatment::kSummed : Treatment::kSampled;
    }
    // A map that followed a discrete variable would tie all later draws to it.
    const bool possible =
        part.kind == Support::Kind::kReal && !part.given && (of_arguments & kOnDiscrete) == 0;
    return possible && gains_from_map(plan_.site(part), of_arguments) ? Treatment::kMapped
                                                                      : Treatment::kSampled;
  }

  bool gains_from_map(const Site& site, Reliance of_arguments) {
    const bool scalar = site.distribution.event.empty();
    if (scalar && of_arguments == 0 && !is_chain_[site.quantity]) return false;
    const auto form = at_place(site.place, [&] { return ShiftedForm::of(site.distribution); });
    if (!form) return false;
    if (scalar)
      return is_chain_[site.quantity] ||
             reliance(std::vector{form->location(), form->scale()}) != 0;
    return site.placeholder.size() <= kLongestMappedVector || reliance_(form->scale().flat()) != 0;
  }

  void join_group(Part& part) {
    const Site& site = plan_.site(part);
    const std::vector<Tensor>& arguments = site.distribution.arguments;
    std::vector<std::size_t> traits{
        site.statement, site.quantity, static_cast<std::size_t>(part.treatment),
        part.solution ? part.solution->quantity : 0, site.placeholder.size()};
    for (const Tensor& argument : arguments) {
      traits.push_back(argument ? argument.rank() + 1 : 0);
      traits.insert(traits.end(), argument.shape().begin(), argument.shape().end());
    }
    const auto [entry, is_new] = group_of_.try_emplace(
        {std::move(traits), site.distribution.family->name()}, plan_.groups.size());
    if (is_new) plan_.groups.emplace_back().argument_ranges.resize(arguments.size());

    part.group = entry->second;
    Group& group = plan_.groups[part.group];
    group.parts.push_back(&part - plan_.parts.data());
    group.count += part.count;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const ValueRange range = arguments[i] ? ranges_(arguments[i].flat()) : ValueRange{};
      group.argument_ranges[i] = is_new ? range : hull(group.argument_ranges[i], range);
    }
  }

  StoryPlan& plan_;
  const std::vector<bool>& unsummable_;
  std::vector<bool> is_chain_;
  Ranges ranges_;
  NodeMemo<Reliance> reliance_{[](const Node&, std::span<const Reliance> arguments) {
    return std::accumulate(arguments.begin(), arguments.end(), Reliance{0},
                           std::bit_or<Reliance>());
  }};
  std::map<std::pair<std::vector<std::size_t>, std::string>, std::size_t> group_of_;
};

}  // namespace

std::size_t StoryPlan::position(const Part& part, std::size_t element) const {
  const std::size_t size = site(part).placeholder.size();
  if (part.repeats.empty()) return site(part).positions[element];
  return site(part).positions[part.repeats[element / size] * size + element % size];
}

std::vector<std::size_t> StoryPlan::parts_under(std::span<const Expr> roots) const {
  std::unordered_set<const Node*> inputs;
  for (const Expr& node : topological_order(roots)) {
    if (node->op == Op::kInput) inputs.insert(node.node());
  }
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (inputs.contains(site(parts[i]).placeholder.flat().node())) found.push_back(i);
  }
  return found;
}

Part part_of(std::size_t site, const std::vector<Treatment>& treatments, Treatment which) {
  Part part{site, which};
  part.count = std::count(treatments.begin(), treatments.end(), which);
  if (part.count == treatments.size()) return part;
  for (std::size_t repeat = 0; repeat < treatments.size(); ++repeat) {
    if (treatments[repeat] == which) part.repeats.push_back(repeat);
  }
  return part;
}

StoryPlan make_plan(Story story, std::vector<Part> parts, std::vector<Pin> pins,
                    const std::vector<bool>& unsummable) {
  StoryPlan plan{std::move(story), std::move(parts), std::move(pins)};
  Analysis analysis(plan, unsummable);
  for (auto first = plan.parts.begin(); first != plan.parts.end();) {
    const auto last = std::find_if(first, plan.parts.end(),
                                   [&](const Part& part) { return part.site != first->site; });
    analysis.add_site({first, last});
    first = last;
  }
  for (const Quantity& quantity : plan.story.quantities) {
    plan.varies.push_back(analysis.varies(quantity));
  }
  find_noise_scales(plan);
  return plan;
}

}  // namespace pushforward
