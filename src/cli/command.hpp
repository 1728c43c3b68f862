#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace pushforward::cli {

/// The exit status.
enum class Status { kDone = 0, kFailed = 1, kBadInput = 2, kUntrusted = 3 };

/// One argument of a command. A name without dashes, such as MODEL, is positional.
struct Option {
  enum class Count { kFlag, kOne, kMany };

  std::string name;
  /// What the help calls its value, such as PATH.
  std::string value_name;
  std::string help;
  Count count = Count::kOne;
  /// Takes each value as it was typed. Throws InputError for a bad one.
  std::function<void(const std::string&)> take;
  bool required = false;
};

// Each of these stores what the user typed in a place that must outlive the parsing.

Option flag(std::string name, bool& value, std::string help);
Option text(std::string name, std::string value_name, std::string& value, std::string help);
/// It may be repeated.
Option texts(std::string name, std::string value_name, std::vector<std::string>& values,
             std::string help);
/// It may be repeated, or hold several names with commas between them.
Option names(std::string name, std::vector<std::string>& values, std::string help);
/// `take` receives the position of the choice.
Option choice(std::string name, const std::vector<std::string>& choices,
              std::function<void(std::size_t)> take, std::string help);
Option required(Option option);

/// These read 1e6 too. They throw InputError, also for a number that is too small.
std::uint64_t parse_whole(const std::string& text, std::uint64_t least);
double parse_positive(const std::string& text);

/// `value` is an integer, or an optional one.
template <class Whole>
Option whole(std::string name, Whole& value, std::string help, std::uint64_t least = 0) {
  return {std::move(name), "N", std::move(help), Option::Count::kOne,
          [&value, least](const std::string& typed) { value = parse_whole(typed, least); }};
}

/// `value` is a double, or an optional one.
template <class Number>
Option positive(std::string name, Number& value, std::string help) {
  return {std::move(name), "X", std::move(help), Option::Count::kOne,
          [&value](const std::string& typed) { value = parse_positive(typed); }};
}

/// Every command has --threads, which covers all that it does; these it adds where they apply.
Option seed_option(std::uint64_t& seed);
Option json_option(bool& json);
Option overwrite_option(bool& overwrite);

/// Reads its arguments, calls the library, and prints. It holds no statistics.
class Command {
 public:
  virtual ~Command() = default;

  virtual std::vector<Option> options() = 0;
  /// An InputError gives Status::kBadInput, and any other exception Status::kFailed.
  virtual Status run() = 0;
};

struct CommandEntry {
  /// "sample", or "density fit" for a command in the group "density".
  const char* name;
  const char* help;
  /// Null for a group.
  std::unique_ptr<Command> (*make)();
};

}  // namespace pushforward::cli
