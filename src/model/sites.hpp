#pragma once

#include <cstddef>
#include <string>

#include "pushforward/model/story.hpp"

namespace pushforward {

/// Runs `step`, and gives an InputError from it this place, unless it has one.
template <typename Step>
auto at_place(const Place& place, const Step& step) {
  try {
    return step();
  } catch (const ModelError&) {
    throw;
  } catch (const InputError& error) {
    throw ModelError(place, error.what());
  }
}

Support support_of(const Site& site);
/// A `param`, which has no proper prior and cannot be drawn.
bool is_flat(const Site& site);
/// Its distribution depends on no other site.
bool is_root(const Site& site);
/// Whether the data's values for it are observations.
bool is_observed(const Quantity& quantity);

/// "theta[3]".
std::string element_name(const Quantity& quantity, std::size_t position);

/// The flat positions of some repeats of `size` elements each.
Positions elements_of(const Positions& repeats, std::size_t size);
/// Where a constant is NaN.
Positions missing_elements(const Tensor& given);
/// Some repeats of a Tensor. An empty list stands for every one.
Tensor take_repeats(const Tensor& tensor, const Positions& repeats);

/// Merges the random variables that are local to a function, of which there is one for each call,
/// into one vector local_NAME for each name. A fit has to keep them to be of use for predictions.
Story pool_local_variables(Story story);

}  // namespace pushforward
