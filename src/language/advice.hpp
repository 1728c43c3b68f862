#pragma once

#include <span>
#include <string>
#include <string_view>

namespace pushforward {

// What to tell someone who misspelt a name, or wrote Stan, BUGS, R or Python. Each gives a sentence
// to append to a cause, with its leading ". ", or nothing.

/// Names the nearest candidate, if it is near enough to be what was meant.
std::string advice_on_spelling(std::string_view name, std::span<const std::string> candidates);
/// For a function or distribution that we do not have.
std::string advice_on_call(std::string_view name);
/// For the first word of a statement that does not parse.
std::string advice_on_statement(std::string_view word);
/// For a token that does not belong where it stands.
std::string advice_on_symbol(std::string_view symbol);

}  // namespace pushforward
