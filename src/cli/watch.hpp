#pragma once

#include <chrono>
#include <csignal>

#include "pushforward/numerics/progress.hpp"

namespace pushforward::cli {

/// While it lives, Ctrl-C and SIGTERM ask the job to stop and hand back its work. A second signal,
/// a second or more later, ends the program at once.
class Watch {
 public:
  Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// It also draws a progress bar, if standard error is a terminal.
  Monitor monitor();
  /// Takes the bar off the screen, before anything else is printed.
  void clear();

 private:
  void draw(const Progress& progress);

  struct sigaction earlier_interrupt_ {};
  struct sigaction earlier_terminate_ {};
  std::chrono::steady_clock::time_point last_drawn_ = std::chrono::steady_clock::now();
  bool on_screen_ = false;
};

}  // namespace pushforward::cli
