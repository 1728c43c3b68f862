#pragma once

#include <functional>
#include <string_view>

namespace pushforward {

struct Progress {
  std::string_view stage;   ///< Such as "warm-up".
  double fraction = 0;      ///< An estimate of how much of the stage is done.
  std::string_view detail;  ///< Such as "ESS 812 of 2000".
};

/// Called on the caller's thread, several times a second. Return false to stop the job, which then
/// hands back the work done so far.
using Monitor = std::function<bool(const Progress&)>;

}  // namespace pushforward
