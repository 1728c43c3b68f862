#pragma once

#include <memory>

#include "pushforward/target/simulator.hpp"

namespace pushforward {

struct Story;

/// The story's observations as a function of its `param`s and of noise. A value that the data gives
/// for a param is its first guess. Throws InputError if the story cannot be run forwards.
std::unique_ptr<const Simulator> simulator(const Story& story);

}  // namespace pushforward
