#include "cli/watch.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <string>
#include <utility>

namespace pushforward::cli {
namespace {

using WatchClock = std::chrono::steady_clock;

/// A job shorter than this shows no bar at all.
constexpr auto kRedrawInterval = std::chrono::milliseconds(150);
/// timeout(1) and its like send one request as two signals.
constexpr auto kSameRequest = std::chrono::seconds(1);
constexpr std::size_t kBarWidth = 24;

/// When a stop was first asked for, or 0.
std::atomic<WatchClock::rep> stop_requested_at = 0;
static_assert(decltype(stop_requested_at)::is_always_lock_free, "a signal handler uses it");

void request_stop(int signal) {
  const WatchClock::rep now = WatchClock::now().time_since_epoch().count();
  WatchClock::rep first = 0;
  if (stop_requested_at.compare_exchange_strong(first, now)) return;
  if (WatchClock::duration(now - first) < kSameRequest) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

Watch::Watch() {
  stop_requested_at = 0;
  struct sigaction action {};
  action.sa_handler = request_stop;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, &earlier_interrupt_);
  sigaction(SIGTERM, &action, &earlier_terminate_);
}

Watch::~Watch() {
  clear();
  sigaction(SIGINT, &earlier_interrupt_, nullptr);
  sigaction(SIGTERM, &earlier_terminate_, nullptr);
}

Monitor Watch::monitor() {
  return [this, terminal = isatty(STDERR_FILENO) != 0](const Progress& progress) {
    if (terminal && WatchClock::now() - last_drawn_ >= kRedrawInterval) draw(progress);
    return stop_requested_at == 0;
  };
}

void Watch::draw(const Progress& progress) {
  const double done = progress.fraction > 0 ? std::min(progress.fraction, 1.0) : 0;
  std::string bar(static_cast<std::size_t>(done * kBarWidth), '=');
  bar.resize(kBarWidth, ' ');
  std::string line =
      fmt::format("{} [{}] {:3.0f}% {}", progress.stage, bar, 100 * done, progress.detail);
  // A line that wraps could not be drawn over.
  if (winsize size{}; ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    line.resize(std::min<std::size_t>(line.size(), size.ws_col - 1));
  }
  std::fprintf(stderr, "\r%s\033[K", line.c_str());
  last_drawn_ = WatchClock::now();
  on_screen_ = true;
}

void Watch::clear() {
  if (std::exchange(on_screen_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace pushforward::cli
