#pragma once

#include <stdexcept>

namespace pushforward {

/// The job could not be done. The command line exits with status 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The user's model, data or options are at fault. The command line exits with status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace pushforward
