#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

// Pieces of messages.
namespace pushforward {

/// "1 draw", "2 draws".
std::string counted(std::size_t count, std::string_view noun);

/// "a", "a and b", "a, b and c", or past `most` names "a, b, c and 7 more".
std::string list_names(std::span<const std::string> names, std::size_t most = 20);

/// "; did you mean 'sigma'?" if a candidate is within a slip of the pen from `name`, or else "".
std::string did_you_mean(std::string_view name, std::span<const std::string> candidates);

/// With ASCII letters in lower case.
std::string lower_case(std::string_view text);

/// A user's text, safe for a terminal: control characters become '?'.
std::string printable(std::string_view text);

/// The same in single quotes, cut short if it is long.
std::string in_quotes(std::string_view text);

}  // namespace pushforward
