#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "pushforward/numerics/array.hpp"

namespace pushforward {

/// A tree of named arrays and strings: the one container of every stored format. It holds no code.
/// A getter throws InputError, naming the entry, if that is absent or of another kind or size.
class Archive {
 public:
  void put(const std::string& name, Array values);
  void put_integer(const std::string& name, std::uint64_t value);
  void put_text(const std::string& name, std::string text);
  void put_children(const std::string& name, std::vector<Archive> children);
  void put_child(const std::string& name, Archive child);

  bool contains(std::string_view name) const;
  const Array& array(std::string_view name) const;
  std::vector<double> numbers(std::string_view name, std::size_t count) const;
  double number(std::string_view name) const;
  std::uint64_t integer(std::string_view name) const;
  /// An array of whole numbers, each less than `bound`.
  std::vector<std::size_t> indices(std::string_view name, std::size_t bound) const;
  const std::string& text(std::string_view name) const;
  const std::vector<Archive>& children(std::string_view name) const;
  const Archive& child(std::string_view name) const;

  /// What a file holds, such as {"density", 1}.
  struct Format {
    std::string_view kind;
    std::uint32_t version;
  };
  /// Bytes that start with the format and end with a checksum.
  std::string serialize(Format format) const;
  /// Throws InputError for another kind, a later version, or damage.
  static Archive parse(std::string_view bytes, Format format);
  /// Replaces the file atomically.
  void save(const std::string& path, Format format) const;
  static Archive load(const std::string& path, Format format);

 private:
  void append_to(std::string& bytes) const;

  using Entry = std::variant<Array, std::uint64_t, std::string, std::vector<Archive>>;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace pushforward
