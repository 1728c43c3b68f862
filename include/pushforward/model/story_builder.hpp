#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pushforward/model/story.hpp"

namespace pushforward {

/// One 0-based subscript for each leading axis, as for index(). An empty Tensor stands for a whole
/// axis, and so does each axis left out.
using Subscripts = std::vector<Tensor>;

/// An array would have more elements than the limit.
class SizeError : public InputError {
 public:
  using InputError::InputError;
};

/// Throws SizeError if `repeats` arrays of this shape have more than `max_elements`.
void check_size(const Shape& shape, std::size_t repeats, std::size_t max_elements);
/// index(), after checks of the subscripts that throw InputError in terms of `name`.
Tensor checked_index(const std::string& name, const Tensor& array, Subscripts subscripts,
                     std::size_t max_elements);

/// Writes a Story, one definition at a time. Methods throw InputError, without a place.
///
/// A quantity grows as its elements are defined, each once and before it is read. An axis stops
/// growing when it is settled: by the data's shape, or by a definition or a read of the whole axis.
/// Each method takes time in proportion to the elements that it touches.
class StoryBuilder {
 public:
  /// Elements to define: the same number in each of `repeats` steps. Subscripts are constant.
  struct Target {
    std::size_t quantity = 0;
    Subscripts subscripts;
    std::size_t repeats = 1;
  };

  /// What becomes of a read of an observation whose definition comes later.
  enum class Lookahead { kError, kRefuseSimulation };

  /// A moment to go back to.
  struct Mark {
    std::size_t quantities, sites, factors, changes, early_reads;
    bool runs_forwards;
  };

  /// No quantity grows past `max_elements`.
  explicit StoryBuilder(std::size_t max_elements);
  StoryBuilder(StoryBuilder&&) noexcept;
  StoryBuilder& operator=(StoryBuilder&&) noexcept;
  ~StoryBuilder();

  /// Adds a quantity with no element defined, and returns its number. Its `value` is ignored, and
  /// its role too unless kParameter. One that is given and never defined becomes kData.
  std::size_t declare(Quantity quantity);
  const Quantity& quantity(std::size_t number) const;
  /// False until the data, settle_shape() or a definition has given it axes.
  bool has_shape(std::size_t quantity) const;
  void settle_shape(std::size_t quantity, const Shape& shape, const Place& place);
  /// The length of an axis, which this settles.
  std::size_t length(std::size_t quantity, std::size_t axis, const Place& place);

  /// The shape of `target` in one step, when it takes a value of shape `value`, which is broadcast.
  Shape fit(const Target& target, const Shape& value, const Place& place);
  /// target ~ source. `statement` becomes Site::statement.
  void draw(const Target& target, const Source& source, std::size_t statement, const Place& place);
  /// target = value. Sites from number `kernel_sites` on, if their draws are simply elements of the
  /// value, become sites of the target: that is how a kernel's output can be observed.
  void assign(const Target& target, const Tensor& value, const Place& place,
              std::optional<std::size_t> kernel_sites = {});
  std::size_t site_count() const;
  void add_factor(Factor factor);

  /// Subscripts need not be constant. Reading just what one call defined gives the same Expr.
  /// Where an element is not defined, what the data gives for it serves as a constant.
  Tensor read(std::size_t quantity, Subscripts subscripts, const Place& place,
              Lookahead lookahead = Lookahead::kError);
  /// The sites of which `value` holds draws unchanged. The pointers last until the next change.
  std::vector<const Site*> sites_within(const Expr& value) const;
  /// Sets Story::forward_refusal, unless it is set.
  void refuse_simulation(const Place& place, const std::string& cause);

  Mark mark();
  /// Undoes everything after the mark, a call that threw included. Later marks become invalid.
  void rewind(const Mark& mark);

  /// Throws ModelError for a lookahead that is an error. Quantities that have no element, or are
  /// hidden and have no site, are left out, so the numbers may change. A hidden quantity with
  /// the name of a visible one gains a `_`.
  Story finish() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pushforward
