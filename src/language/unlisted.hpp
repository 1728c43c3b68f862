#pragma once

#include <span>
#include <string>
#include <vector>

namespace pushforward {

/// A note for each of the data's names that a model's text defines but does not list under `data`.
/// Such values are ignored, though they are often meant as observations. The text must be valid.
std::vector<std::string> notes_on_unlisted(const std::string& text,
                                           std::span<const std::string> supplied);

}  // namespace pushforward
