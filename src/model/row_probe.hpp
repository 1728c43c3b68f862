#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "pushforward/model/simulate.hpp"
#include "pushforward/model/story.hpp"

namespace pushforward {

/// Finds whether a variable has an element for each row of the replaced inputs. Equal lengths may
/// be chance, so it tells the story again with one row more, and sees whether the variable grows.
class RowProbe {
 public:
  enum class Answer : std::uint8_t { kFollows, kIndependent, kUnknown };

  /// `moving` names the inputs that surely change length with the replaced ones.
  RowProbe(const Storyteller& model, const Data& inputs, std::set<std::string, std::less<>> moving)
      : model_(model), inputs_(inputs), moving_(std::move(moving)) {}

  Answer operator()(const Quantity& quantity, std::size_t rows);

 private:
  struct Trial {
    /// Every array of that length moved, so a variable that grew may follow any of them.
    bool all_arrays = false;
    /// An input that counts the rows, or "".
    std::string count;
    /// Empty if the model takes no such inputs.
    std::map<std::string, Shape> shapes;
  };

  /// What has to move together is found with one row fewer, since a loop ignores a spare row.
  Trial lengthen(std::size_t rows) const;

  std::map<std::string, Shape> shapes_with(const Trial& trial, std::size_t rows,
                                           std::size_t new_rows) const;

  const Storyteller& model_;
  const Data& inputs_;
  std::set<std::string, std::less<>> moving_;
  std::map<std::size_t, Trial> trials_;
};

}  // namespace pushforward
