#include "pushforward/io/json_writer.hpp"

#include <rapidjson/prettywriter.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/cells.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kJsonWriteBytes = 1 << 16;

/// RapidJSON's stream concept, over a sink.
struct SinkStream {
  using Ch = char;

  void Put(char c) {
    buffer += c;
    if (buffer.size() >= kJsonWriteBytes) Flush();
  }
  void Flush() {
    sink(buffer);
    buffer.clear();
  }

  TextSink sink;
  std::string buffer;
};

}  // namespace

struct JsonWriter::State {
  explicit State(TextSink sink) : stream{std::move(sink)} { writer.SetIndent(' ', 2); }

  SinkStream stream;
  rapidjson::PrettyWriter<SinkStream> writer{stream};
  std::string digits;
};

JsonWriter::JsonWriter(TextSink sink) : state_(std::make_unique<State>(std::move(sink))) {}

JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::begin_object() {
  state_->writer.StartObject();
  return *this;
}

JsonWriter& JsonWriter::end_object() {
  state_->writer.EndObject();
  if (state_->writer.IsComplete()) {
    state_->stream.Put('\n');
    state_->stream.Flush();
  }
  return *this;
}

JsonWriter& JsonWriter::begin_list() {
  state_->writer.StartArray();
  return *this;
}

JsonWriter& JsonWriter::end_list() {
  state_->writer.EndArray();
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) { return text(name); }

JsonWriter& JsonWriter::text(std::string_view value) {
  // A file's name may be any bytes, and JSON must be UTF-8.
  std::string valid(value);
  if (!is_utf8(valid)) {
    std::replace_if(
        valid.begin(), valid.end(), [](unsigned char c) { return c >= 0x80; }, '?');
  }
  state_->writer.String(valid.data(), valid.size());
  return *this;
}

JsonWriter& JsonWriter::texts(std::span<const std::string> values) {
  begin_list();
  for (const std::string& value : values) text(value);
  return end_list();
}

JsonWriter& JsonWriter::boolean(bool value) {
  state_->writer.Bool(value);
  return *this;
}

JsonWriter& JsonWriter::integer(std::uint64_t value) {
  state_->writer.Uint64(value);
  return *this;
}

JsonWriter& JsonWriter::number(double value) {
  std::string& digits = state_->digits;
  digits = std::isfinite(value) ? "" : "null";
  if (digits.empty()) append_number(digits, value);
  state_->writer.RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
  return *this;
}

JsonWriter& JsonWriter::array(const Array& values) {
  const auto element = [&](double value) -> JsonWriter& {
    if (std::isfinite(value)) return number(value);
    return text(std::isnan(value) ? "NaN" : value > 0 ? "Inf" : "-Inf");
  };
  const Shape& shape = values.shape();
  if (shape.empty()) return element(values[0]);
  if (shape.size() == 1) {
    begin_list();
    state_->writer.SetFormatOptions(rapidjson::kFormatSingleLineArray);
    for (const double value : values.values()) element(value);
    end_list();
    state_->writer.SetFormatOptions(rapidjson::kFormatDefault);
    return *this;
  }
  const Shape row(shape.begin() + 1, shape.end());
  begin_list();
  for (std::size_t i = 0; i < shape.front(); ++i) array(values.view(row, i * element_count(row)));
  return end_list();
}

}  // namespace pushforward
