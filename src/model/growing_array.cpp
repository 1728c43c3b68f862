#include "model/growing_array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <utility>

#include "model/subscripts.hpp"

namespace pushforward {
namespace {

bool selects_all(const Subscripts& subscripts) {
  return std::none_of(subscripts.begin(), subscripts.end(),
                      [](const Tensor& subscript) { return static_cast<bool>(subscript); });
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](std::size_t a, std::size_t b) { return a == b || a == 1; });
}

/// The length that an axis needs for a constant subscript.
std::size_t needed_length(const Tensor& subscript) {
  constexpr double kLongest = 1e18;  // Past every limit, and still an integer.
  double needed = 0;
  for (const double value : subscript.flat().constant().values()) {
    needed = std::max(needed, value + 1);
  }
  return static_cast<std::size_t>(std::min(needed, kLongest));
}

}  // namespace

GrowingArray::GrowingArray(const Quantity& quantity, std::size_t max_elements)
    : name_(quantity.name), listed_(quantity.listed), max_elements_(max_elements) {
  if (!quantity.given || quantity.role == Quantity::Role::kParameter) return;
  given_ = quantity.given;
  settle(given_->shape(), quantity.place);
}

void GrowingArray::restore(Extent earlier) {
  extent_ = std::move(earlier);
  if (extent_.pieces < pieces_.size()) {
    table_.truncate(pieces_[extent_.pieces].first);
    pieces_.resize(extent_.pieces);
    at_once_ = false;
  }
  if (!extent_.shape) table_ = {};
  whole_ = {};
}

void GrowingArray::settle(const Shape& shape, const Place& place) {
  if (extent_.shape && *extent_.shape != shape) {
    throw InputError(fmt::format("{} is declared with shape {}, but {} shape {}", name_,
                                 describe(shape), given_ ? "the data gives it" : "already has",
                                 describe(*extent_.shape)));
  }
  check_size(shape, 1, max_elements_);
  extent_.shape = shape;
  extent_.settled.assign(shape.size(), place);
  make_room();
}

std::size_t GrowingArray::length(std::size_t axis, const Place& place) {
  if (!extent_.shape) refuse_undefined(name_);
  check_subscript_count(name_, *extent_.shape, axis + 1);
  if (!extent_.settled[axis]) extent_.settled[axis] = place;
  return (*extent_.shape)[axis];
}

// The axes of the value that the subscripts do not account for become further axes of the array.
void GrowingArray::choose_rank(const Subscripts& subscripts, const Shape& value) {
  std::size_t selected = 0;
  for (const Tensor& subscript : subscripts) selected += subscript ? subscript.rank() : 1;
  const std::size_t rank = subscripts.size() + value.size() - std::min(selected, value.size());
  extent_.shape = Shape(rank, 0);
  extent_.settled.resize(rank);
}

Shape GrowingArray::fit(Subscripts subscripts, const Shape& value, const Place& place) {
  if (at_once_ && subscripts.size() <= extent_.shape->size()) {
    refuse_second(selection_name(name_, subscripts), pieces_[0], place);
  }
  if (subscripts.empty() && !pieces_.empty()) refuse_second(name_, pieces_[0], place);
  if (!extent_.shape) choose_rank(subscripts, value);
  Shape shape = *extent_.shape;
  const std::size_t written = subscripts.size();
  check_subscript_count(name_, shape, written);
  subscripts.resize(shape.size());

  std::size_t later = 0;  // The target's axes after the present one.
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const Tensor& subscript = subscripts[axis];
    if (extent_.settled[axis]) {
      check_range(subscripts, axis);
    } else if (subscript) {
      shape[axis] = std::max(shape[axis], needed_length(subscript));
    } else if (later < value.size() || shape[axis] > 0) {
      shape[axis] = std::max(shape[axis], later < value.size() ? value.rbegin()[later] : 0);
      extent_.settled[axis] = place;
    } else {
      throw InputError(fmt::format("nothing tells the length of axis {} of {}: write 1:N, not `:`",
                                   axis + 1, name_));
    }
    later += subscript ? subscript.rank() : 1;
  }
  check_size(shape, 1, max_elements_);
  extent_.shape = shape;
  make_room();

  Shape target = selected_shape(subscripts, shape);
  if (!broadcasts_to(value, target)) {
    subscripts.resize(written);
    throw InputError(fmt::format("{} {}{}, but the right side has shape {}",
                                 selection_name(name_, subscripts),
                                 target.empty() ? "is one number" : "has shape " + describe(target),
                                 given_ ? " in the data" : "", describe(value)));
  }
  return target;
}

std::size_t GrowingArray::define(Subscripts subscripts, std::size_t repeats, Expr value,
                                 const Place& place) {
  const std::size_t first = table_.size();
  whole_ = {};
  pieces_.push_back({std::move(value), first, place});
  extent_.pieces = pieces_.size();
  at_once_ = pieces_.size() == 1 && repeats == 1 && selects_all(subscripts);
  if (at_once_) return first;

  subscripts.resize(extent_.shape->size());
  for (const auto cell : selected_cells(subscripts, repeats, *extent_.shape, table_.capacity())) {
    if (const auto number = table_.number(cell); number != ElementTable::kUndefined) {
      refuse_second(element_name(name_, table_.capacity(), cell), piece_of(number), place);
    }
    table_.append(cell);
  }
  return first;
}

Tensor GrowingArray::read(Subscripts subscripts, const Place& place, Positions& borrowed) {
  if (!extent_.shape) refuse_undefined(selection_name(name_, subscripts));
  const Shape& shape = *extent_.shape;
  if (shape.empty() && !subscripts.empty() && !given_) {
    throw InputError(fmt::format(
        "{0} is a single number, which takes no index. A vector is defined as in `{0}[1:N] ~ ...`",
        name_));
  }
  if (at_once_)
    return checked_index(name_, Tensor(pieces_[0].value, shape), std::move(subscripts),
                         max_elements_);
  check_subscript_count(name_, shape, subscripts.size());
  subscripts.resize(shape.size());

  // A subscript that is not constant picks from its whole axis.
  Subscripts constant = subscripts;
  bool picks = false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    check_range(subscripts, axis);
    if (subscripts[axis] && subscripts[axis].is_constant()) continue;
    picks = picks || subscripts[axis];
    constant[axis] = {};
    length(axis, place);
  }
  Tensor part = read_constant(constant, borrowed);
  if (!picks) return part;

  Shape lengths = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!constant[axis]) continue;
    lengths[axis] = constant[axis].size();
    subscripts[axis] = counting(constant[axis].shape());
  }
  return checked_index(name_, part.reshape(lengths), std::move(subscripts), max_elements_);
}

Tensor GrowingArray::read_constant(const Subscripts& subscripts, Positions& borrowed) {
  const bool all = selects_all(subscripts);
  if (all && whole_) return whole_;
  const std::size_t repeats = common_repeats(subscripts);
  Shape shape = selected_shape(subscripts, *extent_.shape);
  check_size(shape, repeats, max_elements_);
  const Positions cells = selected_cells(subscripts, repeats, *extent_.shape, table_.capacity());
  for (const auto cell : cells) {
    if (table_.number(cell) != ElementTable::kUndefined) continue;
    if (!given_ || std::isnan((*given_)[cell])) {
      refuse_undefined(element_name(name_, table_.capacity(), cell));
    }
    borrowed.push_back(cell);
  }
  Tensor part(collect(cells), std::move(shape), repeats);
  if (all && borrowed.empty()) whole_ = part;
  return part;
}

Expr GrowingArray::collect(const Positions& cells) const {
  if (cells.empty()) return Expr(Array());
  struct Use {
    const Piece* piece;  // Null for undefined elements.
    Positions offsets;
    Positions destinations;
  };
  std::vector<Use> uses;
  std::unordered_map<const Piece*, std::size_t> use_of;
  std::size_t current = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::uint32_t number = table_.number(cells[i]);
    const Piece* piece = number == ElementTable::kUndefined ? nullptr : &piece_of(number);
    if (uses.empty() || uses[current].piece != piece) {
      current = use_of.try_emplace(piece, uses.size()).first->second;
      if (current == uses.size()) uses.push_back({piece});
    }
    uses[current].offsets.push_back(piece ? number - piece->first : given_ ? cells[i] : 0);
    uses[current].destinations.push_back(i);
  }
  const auto source = [&](const Use& use) {
    if (use.piece) return use.piece->value;
    return given_ ? Expr(*given_) : Expr(std::numeric_limits<double>::quiet_NaN());
  };
  if (uses.size() == 1) return gather(source(uses[0]), std::move(uses[0].offsets));

  // Only what is read of a large piece is copied, so that the cost is that of the read.
  std::vector<Expr> parts;
  Positions order(cells.size());
  std::size_t first = 0;
  for (Use& use : uses) {
    const Expr value = source(use);
    const bool entire = value.size() <= use.offsets.size();
    for (std::size_t i = 0; i < use.offsets.size(); ++i) {
      order[use.destinations[i]] = first + (entire ? use.offsets[i] : i);
    }
    parts.push_back(entire ? value : gather(value, std::move(use.offsets)));
    first += parts.back().size();
  }
  return gather(concatenate(parts), std::move(order));
}

const Place* GrowingArray::definition(std::size_t position) const {
  if (at_once_) return &pieces_[0].place;
  const std::uint32_t number = table_.number(position);
  return number == ElementTable::kUndefined ? nullptr : &piece_of(number).place;
}

Tensor GrowingArray::finish() {
  const Shape& shape = *extent_.shape;
  if (at_once_) return {pieces_[0].value, shape};
  if (pieces_.empty() && given_) return *given_;
  table_.lay_out(shape);
  if (whole_) return whole_;
  return {collect(selected_cells(Subscripts(shape.size()), 1, shape, shape)), shape};
}

const GrowingArray::Piece& GrowingArray::piece_of(std::size_t number) const {
  return *std::prev(std::partition_point(
      pieces_.begin(), pieces_.end(), [&](const Piece& piece) { return piece.first <= number; }));
}

// Axes double, so that growing by one element at a time takes linear time in all.
void GrowingArray::make_room() {
  const Shape& shape = *extent_.shape;
  if (table_.size() == 0) return table_.lay_out(shape);
  Shape capacity = table_.capacity();
  double cells = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > capacity[axis]) capacity[axis] = std::max(shape[axis], 2 * capacity[axis]);
    cells *= double(capacity[axis]);
  }
  table_.lay_out(cells <= 4.0 * double(max_elements_) ? capacity : shape);
}

void GrowingArray::check_range(const Subscripts& subscripts, std::size_t axis) const {
  const Shape& shape = *extent_.shape;
  const auto beyond = first_beyond(subscripts[axis], shape[axis]);
  if (!beyond) return;
  const std::string element = selection_name_at(name_, subscripts, axis, *beyond);
  if (!extent_.settled[axis]) refuse_undefined(element);
  throw InputError(fmt::format(
      "{} is out of range: {} has shape {}{}", element, name_, describe(shape),
      given_ ? " in the data"
             : ", as it was defined or used whole" + mention_of(" at ", *extent_.settled[axis])));
}

void GrowingArray::refuse_undefined(const std::string& element) const {
  std::string cause = element + " is used before it is defined";
  if (listed_) {
    cause += ", and the data gives no value for it";
  } else if (extent_.shape && !extent_.shape->empty()) {
    cause += fmt::format(": so far {} has {} element{} defined, within shape {}", name_,
                         table_.size(), table_.size() == 1 ? "" : "s", describe(*extent_.shape));
  }
  throw InputError(cause);
}

void GrowingArray::refuse_second(const std::string& element, const Piece& first,
                                 const Place& place) const {
  if (place.source && first.place.source == place.source && first.place.offset == place.offset) {
    throw InputError(element +
                     " is defined twice by this statement. Each element is defined once: in a "
                     "loop, put the loop's variable among the indices on the left");
  }
  throw InputError(fmt::format("{} is defined twice{}. Each element is defined once", element,
                               mention_of(": first at ", first.place)));
}

}  // namespace pushforward
