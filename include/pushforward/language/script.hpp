#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "pushforward/model/story.hpp"
#include "pushforward/target/data.hpp"

namespace pushforward {

namespace syntax {
struct Unit;
}

struct BindOptions {
  /// A listed name that the model defines, with `~` or `=`, may be absent from the data, as when
  /// simulating or checking. A listed name that is only an input must always be there.
  bool observations_optional = false;
  /// Supplies `x ~ density("file")`, given the path as written. Without it, that is an error.
  std::function<Source(const std::string& path)> load_density;
  /// False runs every loop step by step. The model is the same, and slower: it is for tests.
  bool vectorize = true;
};

/// A model's text, parsed once, to be bound to any data. Immutable, and cheap to copy.
/// docs/language.md defines the language.
class Script {
 public:
  /// `file` names the text in messages. Throws ModelError at the first mistake of syntax.
  explicit Script(std::string text, std::string file = "<model>");

  const SourceText& source() const;
  /// The names that it reads from the data: those listed under `data`, then the `param`s.
  std::vector<std::string> data_names() const;

  /// Runs the statements on the data, whose other names are ignored. Throws ModelError for every
  /// mistake that shows without drawing a value.
  Story bind(const Data& data, const BindOptions& options = {}) const;

 private:
  std::shared_ptr<const syntax::Unit> unit_;
};

}  // namespace pushforward
