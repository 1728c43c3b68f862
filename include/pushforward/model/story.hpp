#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pushforward/distributions/distribution.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {

struct SourceText {
  std::string file;
  std::string text;
};

/// A stretch of a model's text. Models built in code have none.
struct Place {
  std::shared_ptr<const SourceText> source;
  std::size_t offset = 0;
  std::size_t length = 0;

  /// "model.pf:4".
  std::string brief() const;
  /// The file, line and column, the cause, then the line itself with carets under this stretch.
  std::string annotate(const std::string& cause) const;
};

/// An InputError that already shows its place.
class ModelError : public InputError {
 public:
  ModelError(const Place& place, const std::string& cause) : InputError(place.annotate(cause)) {}
};

/// A named array of a model.
struct Quantity {
  enum class Role { kData, kParameter, kRandom, kDerived };

  std::string name;
  Role role = Role::kRandom;
  /// Every element, in terms of the sites' placeholders. One that is never defined is the constant
  /// that the data gives, or else NaN.
  Tensor value;
  /// What the data gives for it, in the same shape, with NaN where an element is missing. For a
  /// kRandom or kDerived quantity these are observations.
  std::optional<Array> given;
  /// Listed under `data`, whether or not values came with it.
  bool listed = false;
  /// Local to a function's call. A fit keeps it only if it is latent, for predictions.
  bool hidden = false;
  Place place;
};

/// One execution of `x ~ ...`, or a `param`, whose distribution is flat.
struct Site {
  std::size_t quantity = 0;
  /// The flat positions in the quantity of the placeholder's elements.
  Positions positions;
  Distribution distribution;
  /// An Expr::input that stands for the drawn values: `count` repeats of the event shape.
  Tensor placeholder;
  /// Shared by the sites that one statement makes in the steps of an unrolled loop.
  std::size_t statement = 0;
  Place place;
};

/// A term added to the log density: sum(terms).
struct Factor {
  Tensor terms;
  std::size_t statement = 0;
  Place place;
};

/// A model bound to its data: the one graph that every front end builds. It says how the values
/// come about, not what will be done with them. Each site depends only on earlier sites.
struct Story {
  std::vector<Quantity> quantities;
  std::vector<Site> sites;
  std::vector<Factor> factors;
  /// Set where the text uses observations ahead of their `~`, or to steer an `if` or a loop, as
  /// Stan programs do. The density is right, but the story cannot be run forwards.
  std::optional<ModelError> forward_refusal;
};

}  // namespace pushforward
