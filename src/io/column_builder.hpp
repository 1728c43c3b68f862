#pragma once

#include <cstddef>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pushforward/io/table.hpp"

namespace pushforward {

/// Gathers the cells of a table's column or of a JSON array. They must be all numbers or all text,
/// apart from missing ones. Errors name the file, the line, the column and the value.
class ColumnBuilder {
 public:
  /// `place` names the column in messages. It is text if options.labels has `name`.
  ColumnBuilder(std::string path, std::string name, std::string place, const TableOptions& options);

  /// NaN is a missing cell.
  void add_number(double value, std::size_t line);
  /// A number, a keyword such as NA, or a label.
  void add_text(std::string_view text, std::size_t line);

  bool is_declared_text() const { return declared_text_; }
  std::size_t size() const { return size_; }
  [[noreturn]] void fail(std::size_t line, std::string_view cause) const;

  /// Adds to `notes` what became of text.
  TableColumn finish(Shape shape, std::vector<std::string>& notes);

 private:
  void append(double value, std::size_t line);
  void add_label(std::string_view label, std::size_t line);
  [[noreturn]] void fail_mixed() const;
  void refuse_decorated_numbers() const;
  std::vector<std::string> sort_labels();

  struct Label {
    std::size_t code;
    std::size_t line;
  };

  std::string path_;
  std::string name_;
  std::string place_;
  /// Grown by realloc, which moves pages instead of copying them: the peak is the numbers alone.
  std::unique_ptr<double, void (*)(void*)> values_{nullptr, std::free};
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::size_t first_number_line_ = 0;
  bool declared_text_ = false;
  /// Labels that came with their codes.
  std::size_t fixed_labels_ = 0;
  std::map<std::string, Label, std::less<>> labels_;
};

}  // namespace pushforward
