#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "pushforward/io/text_sink.hpp"
#include "pushforward/numerics/array.hpp"

namespace pushforward {

/// Writes one indented JSON object, and ends its line when that is closed. Calls chain:
/// json.begin_object().key("n").integer(3).end_object().
class JsonWriter {
 public:
  explicit JsonWriter(TextSink sink);
  ~JsonWriter();

  JsonWriter& begin_object();
  JsonWriter& end_object();
  JsonWriter& begin_list();
  JsonWriter& end_list();
  JsonWriter& key(std::string_view name);

  JsonWriter& text(std::string_view value);
  JsonWriter& texts(std::span<const std::string> values);
  JsonWriter& boolean(bool value);
  JsonWriter& integer(std::uint64_t value);
  /// The shortest digits that read back exactly, or null if it is not finite.
  JsonWriter& number(double value);
  /// Nested lists as in Stan's data, with "NaN", "Inf" and "-Inf".
  JsonWriter& array(const Array& values);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pushforward
