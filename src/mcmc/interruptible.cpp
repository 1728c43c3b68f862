#include "mcmc/interruptible.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "pushforward/numerics/threads.hpp"

namespace pushforward {
namespace {

constexpr std::chrono::milliseconds kPollInterval{100};

struct Abandoned {};

class Overseer {
 public:
  Overseer(std::size_t tasks, const std::function<bool()>& proceed)
      : proceed_(proceed), waiting_(tasks), unfinished_(tasks) {}

  bool stopped() const { return stopped_; }

  void run(const std::function<void(const StopPoint&)>& task) {
    const bool on_caller = std::this_thread::get_id() == caller_;
    --waiting_;
    try {
      task([this, on_caller] {
        if (on_caller) poll();
        if (stopped_) throw Abandoned{};
      });
    } catch (const Abandoned&) {
      stopped_ = true;
    } catch (...) {
      stopped_ = true;
      finish();
      throw;
    }
    finish();
    if (on_caller && waiting_ == 0) poll_until_all_finish();
  }

 private:
  using Clock = std::chrono::steady_clock;

  void poll() {
    if (stopped_ || Clock::now() < next_poll_) return;
    if (!proceed_()) stopped_ = true;
    next_poll_ = Clock::now() + kPollInterval;
  }

  void finish() {
    const std::lock_guard lock(mutex_);
    --unfinished_;
    finished_.notify_one();
  }

  // The caller has no task left, but another thread may be deep in a long one.
  void poll_until_all_finish() {
    std::unique_lock lock(mutex_);
    while (!finished_.wait_for(lock, kPollInterval, [this] { return unfinished_ == 0; })) poll();
  }

  const std::function<bool()>& proceed_;
  const std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_poll_ = Clock::now() + kPollInterval;
  std::atomic<bool> stopped_ = false;
  std::atomic<std::size_t> waiting_;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::size_t unfinished_;
};

}  // namespace

bool interruptible_for(std::size_t count,
                       const std::function<void(std::size_t, const StopPoint&)>& task,
                       const std::function<bool()>& proceed) {
  if (!proceed) {
    parallel_for(count, [&](std::size_t index) { task(index, {}); });
    return true;
  }
  Overseer overseer(count, proceed);
  parallel_for(count, [&](std::size_t index) {
    overseer.run([&](const StopPoint& stop_point) { task(index, stop_point); });
  });
  return !overseer.stopped();
}

}  // namespace pushforward
