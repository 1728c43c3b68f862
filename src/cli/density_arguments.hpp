#pragma once

#include <functional>
#include <string>

#include "cli/command.hpp"
#include "pushforward/density/density.hpp"
#include "pushforward/numerics/error.hpp"

// What the density commands share.
namespace pushforward::cli {

/// An option of the form NAME=VALUE, which may be repeated.
Option assignment(std::string name, std::string value_name, std::string help,
                  std::function<void(const std::string& name, const std::string& value)> take);

/// Throws InputError for anything else.
double typed_number(const std::string& typed);

/// The result of `job`, whose InputError comes to name the file.
template <class Job>
auto about_file(const std::string& path, const Job& job) {
  try {
    return job();
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
}

/// Warns if the density cannot be trusted, and returns the status that this calls for.
Status tell_distrust(const Density& density);

}  // namespace pushforward::cli
