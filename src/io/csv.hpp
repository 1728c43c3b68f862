#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pushforward/numerics/file.hpp"

struct csv_parser;

namespace pushforward {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// The lines of a UTF-8 file, however they end.
class LineReader {
 public:
  explicit LineReader(const std::string& path) : file_(path) {}

  /// The next line without its end, valid until the next call; or nothing after the last.
  std::optional<std::string_view> next();
  /// Up to `count` lines, which next() will still deliver.
  const std::deque<std::string>& look_ahead(std::size_t count);

  const std::string& path() const { return file_.path(); }
  /// Of the line that next() gave last.
  std::size_t number() const { return number_; }
  /// Whether that line was the file's last and had no end, as when its writer was cut off.
  bool was_cut_short() const { return cut_short_ && ahead_.empty(); }
  /// Throws InputError about a line.
  [[noreturn]] void fail(std::size_t line, std::string_view cause) const;

 private:
  std::optional<std::string_view> read_line();
  bool refill();

  InputFile file_;
  std::string buffer_;
  std::size_t position_ = 0;
  bool started_ = false;
  bool cut_short_ = false;
  std::deque<std::string> ahead_;
  std::string current_;
  std::size_t number_ = 0;
};

/// Splits lines into cells, by libcsv's strict reading of RFC 4180.
class RecordParser {
 public:
  enum class Result { kComplete, kInsideQuotes, kStrayQuote, kTooLarge };

  explicit RecordParser(char separator);

  /// After kInsideQuotes the next line continues the record; after kComplete it starts a new one.
  Result feed(std::string_view line);

  /// The cells of the record so far, without quotes and surrounding spaces. A blank line has none.
  std::size_t size() const { return ends_.size(); }
  std::string_view operator[](std::size_t cell) const;

 private:
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  std::string text_;
  std::vector<std::size_t> ends_;
  std::size_t bytes_ = 0;
  bool complete_ = true;
};

/// Reads the next record into `record`, and returns its first line, or 0 after the last record.
std::size_t read_record(LineReader& lines, RecordParser& record);

}  // namespace pushforward
