#pragma once

#include "cli/command.hpp"

namespace pushforward::cli {

// Each is in the file of its name.
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> simulate_command();
std::unique_ptr<Command> sample_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> summary_command();

/// In the order of the help. A group comes before its commands.
inline constexpr CommandEntry kCommands[] = {
    {"check", "Show what is observed, latent and derived, with shapes", check_command},
    {"simulate", "Run a model forwards", simulate_command},
    {"sample", "Draw from the posterior", sample_command},
    {"predict", "Run a model forwards from its posterior", predict_command},
    {"summary", "Summarise a saved run, or Stan's CSV files", summary_command},
};

}  // namespace pushforward::cli
