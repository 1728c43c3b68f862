#include "cli/density_arguments.hpp"

#include <utility>

#include "cli/output.hpp"
#include "io/cells.hpp"
#include "numerics/text.hpp"

namespace pushforward::cli {

Option assignment(std::string name, std::string value_name, std::string help,
                  std::function<void(const std::string& name, const std::string& value)> take) {
  auto split = [form = value_name, take = std::move(take)](const std::string& typed) {
    const std::size_t equals = typed.find('=');
    if (equals == std::string::npos) throw InputError(in_quotes(typed) + " is not " + form);
    take(typed.substr(0, equals), typed.substr(equals + 1));
  };
  return {std::move(name), std::move(value_name), std::move(help), Option::Count::kMany,
          std::move(split)};
}

double typed_number(const std::string& typed) {
  if (const std::optional<double> number = parse_number(typed)) return *number;
  throw InputError(in_quotes(typed) + " is not a number");
}

Status tell_distrust(const Density& density) {
  const std::optional<std::string> cause = density.distrust();
  if (cause) tell("warning", *cause);
  return cause ? Status::kUntrusted : Status::kDone;
}

}  // namespace pushforward::cli
