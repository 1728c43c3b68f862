#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "pushforward/numerics/array.hpp"

namespace pushforward {

struct Story;

/// What a model makes of its data: which variables are observed, latent and derived.
struct Outline {
  struct Entry {
    std::string name;
    /// "data", "parameter", "latent", "observed" or "derived". A name listed under `data` that has
    /// a `~` but no values is "generated": it can be simulated, but not conditioned on.
    std::string role;
    Shape shape;
    /// The families on the right of its `~`.
    std::vector<std::string> families;
    /// Elements of an observed variable that the data lacks.
    std::size_t missing = 0;
    /// The variables that it is drawn or computed from directly. Data are not traced.
    std::vector<std::string> parents;
    /// "model.pf:4".
    std::string place;
  };
  std::vector<Entry> entries;
  std::vector<std::string> notes;

  /// The variables and their dependencies in Graphviz's DOT language.
  std::string graphviz() const;
};

Outline outline(const Story& story);

}  // namespace pushforward
