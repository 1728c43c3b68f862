#include "pushforward/model/story_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

#include "model/growing_array.hpp"
#include "model/origins.hpp"

namespace pushforward {
namespace {

void rename_hidden(std::vector<Quantity>& quantities) {
  std::set<std::string> taken;
  for (const Quantity& quantity : quantities) {
    if (!quantity.hidden) taken.insert(quantity.name);
  }
  for (Quantity& quantity : quantities) {
    while (quantity.hidden && taken.contains(quantity.name)) quantity.name += '_';
  }
}

}  // namespace

struct StoryBuilder::State {
  struct Entry {
    GrowingArray array;
    std::size_t saved_in = 0;  ///< The epoch in which its extent last went into `changes`.
  };
  struct Change {
    std::size_t quantity;
    GrowingArray::Extent before;
  };
  struct EarlyRead {
    std::size_t quantity;
    Positions positions;
    Place place;
    Lookahead lookahead;
  };

  /// The array, with its extent saved for rewind() if this is its first use since the last mark.
  GrowingArray& change(std::size_t quantity) {
    Entry& entry = entries[quantity];
    if (std::exchange(entry.saved_in, epoch) != epoch) {
      changes.push_back({quantity, entry.array.extent()});
    }
    return entry.array;
  }

  /// Hands a site to the quantity whose elements from number `first` on hold each draw just once.
  static void adopt(Site& site, const Origin& origin, std::size_t quantity, std::size_t first) {
    if (origin.positions.size() != site.positions.size()) return;
    Positions numbers(site.positions.size(), ElementTable::kUndefined);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[origin.positions[i]] != ElementTable::kUndefined) return;
      numbers[origin.positions[i]] = first + origin.destinations[i];
    }
    site.quantity = quantity;
    site.positions = std::move(numbers);
  }

  void judge(const EarlyRead& read);

  std::size_t max_elements = 0;
  /// Until finish(), a site's positions are the numbers of its elements in the GrowingArray.
  Story story;
  std::deque<Entry> entries;
  std::unordered_map<const Node*, std::size_t> site_of_placeholder;
  std::vector<Change> changes;
  std::vector<EarlyRead> early_reads;
  std::size_t epoch = 0;
};

void StoryBuilder::State::judge(const EarlyRead& read) {
  const Quantity& quantity = story.quantities[read.quantity];
  for (const auto position : read.positions) {
    const Place* definition = entries[read.quantity].array.definition(position);
    if (definition == nullptr) continue;
    if (read.lookahead == Lookahead::kRefuseSimulation && story.forward_refusal) return;
    const std::string cause = fmt::format(
        "{} is used before it is defined{}. To use the data's values as plain numbers, write "
        "observed({})",
        element_name(quantity.name, quantity.given->shape(), position),
        mention_of(", at ", *definition), quantity.name);
    if (read.lookahead == Lookahead::kError) throw ModelError(read.place, cause);
    story.forward_refusal.emplace(read.place, "this model cannot be run forwards, as " + cause);
    return;
  }
}

StoryBuilder::StoryBuilder(std::size_t max_elements) : state_(std::make_unique<State>()) {
  state_->max_elements = max_elements;
}
StoryBuilder::StoryBuilder(StoryBuilder&&) noexcept = default;
StoryBuilder& StoryBuilder::operator=(StoryBuilder&&) noexcept = default;
StoryBuilder::~StoryBuilder() = default;

std::size_t StoryBuilder::declare(Quantity quantity) {
  state_->entries.push_back({GrowingArray(quantity, state_->max_elements), state_->epoch});
  state_->story.quantities.push_back(std::move(quantity));
  return state_->entries.size() - 1;
}

const Quantity& StoryBuilder::quantity(std::size_t number) const {
  return state_->story.quantities[number];
}

bool StoryBuilder::has_shape(std::size_t quantity) const {
  return state_->entries[quantity].array.extent().shape.has_value();
}

void StoryBuilder::settle_shape(std::size_t quantity, const Shape& shape, const Place& place) {
  state_->change(quantity).settle(shape, place);
}

std::size_t StoryBuilder::length(std::size_t quantity, std::size_t axis, const Place& place) {
  return state_->change(quantity).length(axis, place);
}

Shape StoryBuilder::fit(const Target& target, const Shape& value, const Place& place) {
  Shape shape = state_->change(target.quantity).fit(target.subscripts, value, place);
  check_size(shape, target.repeats, state_->max_elements);
  return shape;
}

void StoryBuilder::draw(const Target& target, const Source& source, std::size_t statement,
                        const Place& place) {
  const Shape shape = fit(target, source.shape(), place);
  const std::size_t size = element_count(shape) * target.repeats;
  GrowingArray& array = state_->change(target.quantity);
  if (size == 0) {
    array.define(target.subscripts, target.repeats, Expr(Array()), place);
    return;
  }
  Distribution distribution = source.expand(shape, target.repeats);
  Tensor placeholder(Expr::input(size), distribution.event, distribution.count);
  Positions numbers(size);
  std::iota(numbers.begin(), numbers.end(),
            array.define(target.subscripts, target.repeats, placeholder.flat(), place));
  std::vector<Site>& sites = state_->story.sites;
  state_->site_of_placeholder[placeholder.flat().node()] = sites.size();
  sites.push_back({target.quantity, std::move(numbers), std::move(distribution),
                   std::move(placeholder), statement, place});
}

void StoryBuilder::assign(const Target& target, const Tensor& value, const Place& place,
                          std::optional<std::size_t> kernel_sites) {
  const Expr flat = broadcast_to(value, fit(target, value.shape(), place), target.repeats).flat();
  const std::size_t first =
      state_->change(target.quantity).define(target.subscripts, target.repeats, flat, place);
  if (kernel_sites.value_or(site_count()) == site_count()) return;
  for (const Origin& origin : find_origins(flat)) {
    const auto found = state_->site_of_placeholder.find(origin.input);
    if (found == state_->site_of_placeholder.end() || found->second < *kernel_sites) continue;
    State::adopt(state_->story.sites[found->second], origin, target.quantity, first);
  }
}

std::size_t StoryBuilder::site_count() const { return state_->story.sites.size(); }

void StoryBuilder::add_factor(Factor factor) { state_->story.factors.push_back(std::move(factor)); }

Tensor StoryBuilder::read(std::size_t quantity, Subscripts subscripts, const Place& place,
                          Lookahead lookahead) {
  Positions borrowed;
  Tensor value = state_->change(quantity).read(std::move(subscripts), place, borrowed);
  if (!borrowed.empty()) {
    state_->early_reads.push_back({quantity, std::move(borrowed), place, lookahead});
  }
  return value;
}

std::vector<const Site*> StoryBuilder::sites_within(const Expr& value) const {
  std::vector<const Site*> sites;
  for (const Origin& origin : find_origins(value)) {
    const auto found = state_->site_of_placeholder.find(origin.input);
    if (found == state_->site_of_placeholder.end()) continue;
    sites.push_back(&state_->story.sites[found->second]);
  }
  return sites;
}

void StoryBuilder::refuse_simulation(const Place& place, const std::string& cause) {
  if (!state_->story.forward_refusal) state_->story.forward_refusal.emplace(place, cause);
}

StoryBuilder::Mark StoryBuilder::mark() {
  ++state_->epoch;
  const Story& story = state_->story;
  return {story.quantities.size(), story.sites.size(),         story.factors.size(),
          state_->changes.size(),  state_->early_reads.size(), !story.forward_refusal};
}

void StoryBuilder::rewind(const Mark& mark) {
  State& state = *state_;
  Story& story = state.story;
  ++state.epoch;
  for (; state.changes.size() > mark.changes; state.changes.pop_back()) {
    State::Change& change = state.changes.back();
    state.entries[change.quantity].array.restore(std::move(change.before));
  }
  for (; story.sites.size() > mark.sites; story.sites.pop_back()) {
    state.site_of_placeholder.erase(story.sites.back().placeholder.flat().node());
  }
  while (state.entries.size() > mark.quantities) state.entries.pop_back();
  story.quantities.resize(mark.quantities);
  story.factors.resize(mark.factors);
  state.early_reads.resize(mark.early_reads);
  if (mark.runs_forwards) story.forward_refusal.reset();
}

Story StoryBuilder::finish() && {
  State& state = *state_;
  for (const State::EarlyRead& read : state.early_reads) state.judge(read);
  Story story = std::move(state.story);
  std::vector<bool> drawn(story.quantities.size());
  for (const Site& site : story.sites) drawn[site.quantity] = true;

  std::vector<Quantity> kept;
  std::vector<std::size_t> renumbered;
  for (std::size_t number = 0; number < drawn.size(); ++number) {
    using enum Quantity::Role;
    Quantity& quantity = story.quantities[number];
    GrowingArray& array = state.entries[number].array;
    const bool defined = array.extent().pieces > 0;
    renumbered.push_back(kept.size());
    if (quantity.hidden ? !drawn[number] : !defined && !quantity.given) continue;
    if (defined) quantity.place = array.first_definition();
    quantity.value = array.finish();
    if (quantity.role != kParameter) {
      quantity.role = drawn[number] ? kRandom : defined ? kDerived : kData;
    }
    kept.push_back(std::move(quantity));
  }
  for (Site& site : story.sites) {
    const GrowingArray& array = state.entries[site.quantity].array;
    for (auto& position : site.positions) position = array.position(position);
    site.quantity = renumbered[site.quantity];
  }
  rename_hidden(kept);
  story.quantities = std::move(kept);
  return story;
}

}  // namespace pushforward
