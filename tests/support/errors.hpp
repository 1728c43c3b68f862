#pragma once

#include <string>

#include "pushforward/numerics/error.hpp"

namespace pushforward {

/// The message of the InputError that `action` throws, or "no InputError".
template <class Action>
std::string input_error_of(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no InputError";
}

}  // namespace pushforward
