#include "numerics/text.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace pushforward {
namespace {

/// Longer text is cut short in messages, and is nobody's slip of the pen.
constexpr std::size_t kLongestQuote = 60;

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::string list_names(std::span<const std::string> names, std::size_t most) {
  const std::size_t shown = std::min(names.size(), most);
  std::string list;
  for (std::size_t i = 0; i < shown; ++i) {
    if (i > 0) list += i + 1 == names.size() ? " and " : ", ";
    list += names[i];
  }
  if (shown < names.size()) list += " and " + std::to_string(names.size() - shown) + " more";
  return list;
}

std::string did_you_mean(std::string_view name, std::span<const std::string> candidates) {
  if (name.size() > kLongestQuote) return "";
  const std::string wanted = lower_case(name);
  std::size_t least = name.size() / 3 + 1;
  std::string hint;
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= name.size() + least) continue;
    const std::size_t distance = edit_distance(wanted, lower_case(candidate));
    if (distance < least) {
      least = distance;
      hint = "; did you mean " + in_quotes(candidate) + "?";
    }
  }
  return hint;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string printable(std::string_view text) {
  std::string safe(text);
  std::replace_if(
      safe.begin(), safe.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return safe;
}

std::string in_quotes(std::string_view text) {
  if (text.size() <= kLongestQuote) return "'" + printable(text) + "'";
  std::size_t end = kLongestQuote;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // Not inside a UTF-8 character.
  return "'" + printable(text.substr(0, end)) + "...'";
}

}  // namespace pushforward
