#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "pushforward/model/story_builder.hpp"

namespace pushforward {

/// 0, 1, 2, ... as a constant of this shape.
Tensor counting(const Shape& shape);
/// The first element of a constant subscript that is `length` or more, as a flat position.
std::optional<std::size_t> first_beyond(const Tensor& subscript, std::size_t length);
/// "x[3,:]": what the subscripts select in one repeat, for messages.
std::string selection_name(const std::string& name, const Subscripts& subscripts,
                           std::size_t repeat = 0);
/// The same, with the subscript of `axis` narrowed to its element at a flat position.
std::string selection_name_at(const std::string& name, Subscripts subscripts, std::size_t axis,
                              std::size_t position);
/// Throws InputError if there are more subscripts than axes.
void check_subscript_count(const std::string& name, const Shape& shape, std::size_t count);

/// The shape of what the subscripts select from an array of `shape`. They are one for each axis.
Shape selected_shape(const Subscripts& subscripts, const Shape& shape);
/// The flat positions of those elements, in an array of shape `capacity` that holds that array.
/// The subscripts are constant.
Positions selected_cells(const Subscripts& subscripts, std::size_t repeats, const Shape& shape,
                         const Shape& capacity);

}  // namespace pushforward
