#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace pushforward::cli {

struct Invocation {
  /// With its options filled in. Null if the help or the version was asked for, and is in `reply`.
  std::unique_ptr<Command> command;
  std::size_t threads = 0;
  std::string reply;
};

/// Throws InputError for bad usage.
Invocation parse_arguments(const std::vector<std::string>& arguments);

}  // namespace pushforward::cli
