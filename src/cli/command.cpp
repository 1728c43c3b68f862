#include "cli/command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/cells.hpp"
#include "numerics/text.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward::cli {

Option flag(std::string name, bool& value, std::string help) {
  return {std::move(name), "", std::move(help), Option::Count::kFlag,
          [&value](const std::string& /*typed*/) { value = true; }};
}

Option text(std::string name, std::string value_name, std::string& value, std::string help) {
  return {std::move(name), std::move(value_name), std::move(help), Option::Count::kOne,
          [&value](const std::string& typed) { value = typed; }};
}

Option texts(std::string name, std::string value_name, std::vector<std::string>& values,
             std::string help) {
  return {std::move(name), std::move(value_name), std::move(help), Option::Count::kMany,
          [&values](const std::string& typed) { values.push_back(typed); }};
}

Option names(std::string name, std::vector<std::string>& values, std::string help) {
  const auto take = [&values](std::string_view typed) {
    for (std::size_t start = 0, end = 0; start <= typed.size(); start = end + 1) {
      end = std::min(typed.find(',', start), typed.size());
      values.emplace_back(trim_cell(typed.substr(start, end - start)));
    }
  };
  return {std::move(name), "NAME,...", std::move(help), Option::Count::kMany, take};
}

Option choice(std::string name, const std::vector<std::string>& choices,
              std::function<void(std::size_t)> take, std::string help) {
  std::string all;
  for (const std::string& each : choices) all += (all.empty() ? "" : "|") + each;
  const auto choose = [choices, take = std::move(take)](const std::string& typed) {
    const auto found = std::find(choices.begin(), choices.end(), typed);
    if (found == choices.end()) {
      throw InputError(fmt::format("{} is not one of {}{}", in_quotes(typed), list_names(choices),
                                   did_you_mean(typed, choices)));
    }
    take(found - choices.begin());
  };
  return {std::move(name), all, std::move(help), Option::Count::kOne, choose};
}

Option required(Option option) {
  option.required = true;
  return option;
}

std::uint64_t parse_whole(const std::string& text, std::uint64_t least) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto digits = std::from_chars(text.data(), end, value);
  bool valid = digits.ec == std::errc() && digits.ptr == end;
  if (const double number = parse_number(text).value_or(-1);
      !valid && number >= 0 && number <= 0x1p53) {
    value = static_cast<std::uint64_t>(number);
    valid = number == std::floor(number);
  }
  if (!valid || value < least) {
    throw InputError(fmt::format("{} is not a whole number from {} up", in_quotes(text), least));
  }
  return value;
}

double parse_positive(const std::string& text) {
  const double value = parse_number(text).value_or(0);
  if (!(value > 0) || std::isinf(value))
    throw InputError(in_quotes(text) + " is not a positive number");
  return value;
}

Option seed_option(std::uint64_t& seed) {
  return whole("--seed", seed, "The seed of the random numbers (default 0)");
}

Option json_option(bool& json) { return flag("--json", json, "Print the result as JSON"); }

Option overwrite_option(bool& overwrite) {
  return flag("--overwrite", overwrite, "Let --output replace an earlier result");
}

}  // namespace pushforward::cli
