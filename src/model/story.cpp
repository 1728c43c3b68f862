#include "pushforward/model/story.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "numerics/text.hpp"

namespace pushforward {
namespace {

/// Of a longer line, a message shows this many bytes on each side of the place.
constexpr std::size_t kContextBytes = 100;

std::size_t line_number(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return 1 + std::count(before.begin(), before.end(), '\n');
}

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

std::size_t character_count(std::string_view text) {
  return std::count_if(text.begin(), text.end(), starts_character);
}

/// A tab becomes one space, so that the carets line up.
std::string shown_line(std::string_view text) {
  std::string line(text);
  std::replace(line.begin(), line.end(), '\t', ' ');
  return printable(line);
}

}  // namespace

std::string Place::brief() const {
  return source ? fmt::format("{}:{}", source->file, line_number(source->text, offset)) : "";
}

std::string Place::annotate(const std::string& cause) const {
  if (!source) return cause;
  const std::string_view text = source->text;
  const std::size_t at = std::min(offset, text.size());
  const std::size_t line_start = text.substr(0, at).rfind('\n') + 1;
  const std::size_t line_end = std::min(text.find_first_of("\r\n", at), text.size());

  std::size_t first = at - std::min(at - line_start, kContextBytes);
  std::size_t last = std::min(line_end, at + kContextBytes);
  while (first < at && !starts_character(text[first])) ++first;
  while (last < line_end && !starts_character(text[last])) ++last;

  const std::size_t column = 1 + character_count(text.substr(line_start, at - line_start));
  const std::size_t indent = character_count(text.substr(first, at - first));
  const std::size_t width = character_count(text.substr(at, std::min(length, last - at)));
  return fmt::format("{}:{}: {}\n  {}\n  {}{}", brief(), column, cause,
                     shown_line(text.substr(first, last - first)), std::string(indent, ' '),
                     std::string(std::max<std::size_t>(width, 1), '^'));
}

}  // namespace pushforward
