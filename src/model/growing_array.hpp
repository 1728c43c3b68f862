#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/element_table.hpp"
#include "pushforward/model/story_builder.hpp"

namespace pushforward {

/// `lead` and then the place, for a message; nothing for a model built in code, which has no
/// places.
inline std::string mention_of(const char* lead, const Place& place) {
  return place.source ? lead + place.brief() : "";
}

/// The elements of one quantity while a StoryBuilder writes it, with the rules stated there. Each
/// definition adds a piece; an element's number is its position in the pieces laid end to end.
class GrowingArray {
 public:
  /// All that a definition or a read can change.
  struct Extent {
    std::optional<Shape> shape;
    std::vector<std::optional<Place>> settled;  ///< For each axis, where it was settled.
    std::size_t pieces = 0;
  };

  GrowingArray(const Quantity& quantity, std::size_t max_elements);

  const Extent& extent() const { return extent_; }
  void restore(Extent earlier);

  void settle(const Shape& shape, const Place& place);
  std::size_t length(std::size_t axis, const Place& place);
  /// Grows to hold the target, and returns its shape.
  Shape fit(Subscripts subscripts, const Shape& value, const Place& place);
  /// Defines elements that fit() has made room for, and returns the number of the first.
  std::size_t define(Subscripts subscripts, std::size_t repeats, Expr value, const Place& place);
  /// Appends to `borrowed` the flat positions that were read from the data for want of a
  /// definition.
  Tensor read(Subscripts subscripts, const Place& place, Positions& borrowed);

  /// Where the element at a flat position of a given array is defined, or null.
  const Place* definition(std::size_t position) const;
  const Place& first_definition() const { return pieces_[0].place; }
  /// Every element. After this the array does not change, and position() may be called.
  Tensor finish();
  std::uint32_t position(std::uint32_t number) const {
    return at_once_ ? number : table_.cell(number);
  }

 private:
  struct Piece {
    Expr value;
    std::size_t first = 0;
    Place place;
  };

  void choose_rank(const Subscripts& subscripts, const Shape& value);
  void check_range(const Subscripts& subscripts, std::size_t axis) const;
  void make_room();
  const Piece& piece_of(std::size_t number) const;
  Tensor read_constant(const Subscripts& subscripts, Positions& borrowed);
  Expr collect(const Positions& cells) const;
  [[noreturn]] void refuse_undefined(const std::string& element) const;
  [[noreturn]] void refuse_second(const std::string& element, const Piece& first,
                                  const Place& place) const;

  std::string name_;
  std::optional<Array> given_;
  bool listed_;
  std::size_t max_elements_;
  Extent extent_;
  std::vector<Piece> pieces_;
  ElementTable table_;
  /// One piece defined it whole, so it needs no table.
  bool at_once_ = false;
  /// All of it, once it has been read whole.
  Tensor whole_;
};

}  // namespace pushforward
