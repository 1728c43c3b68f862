#include "language/unlisted.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "language/syntax.hpp"

namespace pushforward {

std::vector<std::string> notes_on_unlisted(const std::string& text,
                                           std::span<const std::string> supplied) {
  if (text.empty() || supplied.empty()) return {};
  syntax::Unit unit = syntax::parse(std::make_shared<SourceText>(SourceText{"", text}));
  syntax::resolve(unit);
  std::vector<std::string> notes;
  for (const syntax::Variable& variable : unit.variables) {
    const bool own = variable.kind == syntax::Variable::Kind::kGlobal && variable.defined &&
                     !variable.listed && !variable.parameter;
    if (!own || std::find(supplied.begin(), supplied.end(), variable.name) == supplied.end()) {
      continue;
    }
    notes.push_back(
        fmt::format("the data's {0} is ignored, as the model makes its own. To observe it, list "
                    "{0} under `data`",
                    variable.name));
  }
  return notes;
}

}  // namespace pushforward
