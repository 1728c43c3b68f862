#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pushforward/algebra/measure.hpp"
#include "pushforward/model/story_builder.hpp"

namespace pushforward {

/// The variable that a measure's value is to become. No name means none.
struct Label {
  std::string name;
  std::vector<std::size_t> element;
  Quantity::Role role = Quantity::Role::kRandom;
};

/// What the value of a whole measure is labelled. No variable of a user can have this name.
inline const Label kResult{"the value"};

/// Drawing a measure recurses this deep at most, which fits any thread's stack.
constexpr std::size_t kDeepestMeasure = 500;

struct Measure::Recipe {
  /// Adds the measure's sites to the story, and returns its value under the label. A label passes
  /// to the last draw where it can, so that observing that draw needs no inversion.
  std::function<Value(Narration&, const Label&)> tell;
  /// The recipes nested in this one, itself included.
  std::size_t depth = 1;
  /// Set if the measure is a plain distribution.
  std::optional<Source> source;
  Shape shape;
};

/// One run of a measure, which writes a Story.
class Narration : public std::enable_shared_from_this<Narration> {
 public:
  struct Result {
    Story story;
    Value value;
    /// It has observations or factors.
    bool conditioned;
  };
  /// Variables that `data` has are observed.
  static Result run(const Measure& measure, const Label& label, const Data& data = {});

  Value tell(const Measure& measure, const Label& label = {});
  Tensor draw(const Source& source, const Shape& shape, const Label& label);
  /// Gives the label to what `compute` returns.
  Value derive(const Label& label, const std::function<Value()>& compute);
  void add_factor(const Tensor& terms);

  /// Runs step number `step` of a loop, which adds an axis to the variables named within.
  Value in_step(std::size_t step, const std::function<Value()>& body);
  /// Stacks `count` independent draws. The outermost such loop runs all at once.
  Value repeat(const Measure& measure, std::size_t count);
  /// Throws InputError unless the measure names each of the observations, and they are independent
  /// of the draws made before it.
  Value observe(const Measure& measure, const Data& observations, const Label& label);

  /// Whether `subscript` holds draws that range from 1 to `length`.
  bool counts_from_one(const Tensor& subscript, std::size_t length) const;

 private:
  class InnerCondition;

  StoryBuilder& builder();
  StoryBuilder::Target target_of(const Label& label);
  std::optional<Array> observation_of(const std::string& name) const;

  std::optional<StoryBuilder> builder_;
  std::map<std::string, std::size_t> quantities_;
  std::vector<const Data*> observations_;
  std::vector<InnerCondition*> inner_conditions_;
  /// The subscripts of the enclosing loops, and the steps of the one that runs all at once.
  Subscripts steps_;
  std::size_t repeats_ = 1;
  std::size_t depth_ = 0;
  bool conditioned_ = false;
};

[[noreturn]] void refuse_depth();

}  // namespace pushforward
