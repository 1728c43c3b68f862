#include "pushforward/numerics/archive.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

[[noreturn]] void refuse_entry(std::string_view name, std::string_view cause) {
  throw InputError(fmt::format("the stored entry '{}' {}", name, cause));
}

template <class Kind, class Entries>
const Kind& entry_of_kind(const Entries& entries, std::string_view name, std::string_view kind) {
  const auto found = entries.find(name);
  if (found == entries.end()) refuse_entry(name, "is missing");
  const Kind* value = std::get_if<Kind>(&found->second);
  if (value == nullptr) refuse_entry(name, fmt::format("is not {}", kind));
  return *value;
}

}  // namespace

void Archive::put(const std::string& name, Array values) {
  entries_.insert_or_assign(name, Entry(std::move(values)));
}

void Archive::put_integer(const std::string& name, std::uint64_t value) {
  entries_.insert_or_assign(name, Entry(std::in_place_type<std::uint64_t>, value));
}

void Archive::put_text(const std::string& name, std::string text) {
  entries_.insert_or_assign(name, Entry(std::move(text)));
}

void Archive::put_children(const std::string& name, std::vector<Archive> children) {
  entries_.insert_or_assign(name, Entry(std::move(children)));
}

void Archive::put_child(const std::string& name, Archive child) {
  std::vector<Archive> only;
  only.push_back(std::move(child));
  put_children(name, std::move(only));
}

bool Archive::contains(std::string_view name) const { return entries_.contains(name); }

const Array& Archive::array(std::string_view name) const {
  return entry_of_kind<Array>(entries_, name, "an array");
}

std::vector<double> Archive::numbers(std::string_view name, std::size_t count) const {
  const std::span<const double> values = array(name).values();
  if (values.size() != count) {
    refuse_entry(name, fmt::format("has {} numbers in place of {}", values.size(), count));
  }
  return {values.begin(), values.end()};
}

double Archive::number(std::string_view name) const { return numbers(name, 1).front(); }

std::uint64_t Archive::integer(std::string_view name) const {
  return entry_of_kind<std::uint64_t>(entries_, name, "an integer");
}

std::vector<std::size_t> Archive::indices(std::string_view name, std::size_t bound) const {
  std::vector<std::size_t> result;
  for (const double value : array(name).values()) {
    if (!(value >= 0 && value < static_cast<double>(bound)) || value != std::floor(value)) {
      refuse_entry(name, fmt::format("holds {}, which is not an index below {}", value, bound));
    }
    result.push_back(static_cast<std::size_t>(value));
  }
  return result;
}

const std::string& Archive::text(std::string_view name) const {
  return entry_of_kind<std::string>(entries_, name, "text");
}

const std::vector<Archive>& Archive::children(std::string_view name) const {
  return entry_of_kind<std::vector<Archive>>(entries_, name, "a list of records");
}

const Archive& Archive::child(std::string_view name) const {
  const std::vector<Archive>& all = children(name);
  if (all.size() != 1) refuse_entry(name, "is not a single record");
  return all.front();
}

}  // namespace pushforward
