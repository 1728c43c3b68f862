#pragma once

#include <string>
#include <vector>

namespace pushforward {

/// Runs the command line on the arguments that follow the program's name, and returns its exit
/// status. It prints errors instead of throwing them.
int run_cli(const std::vector<std::string>& arguments);

}  // namespace pushforward
