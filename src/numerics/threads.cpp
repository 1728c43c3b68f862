#include "pushforward/numerics/threads.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

namespace pushforward {

void with_threads(std::size_t threads, const std::function<void()>& job) {
  if (threads == 0) return job();
  const auto cores = static_cast<std::size_t>(tbb::info::default_concurrency());
  tbb::task_arena(static_cast<int>(std::min(threads, cores))).execute(job);
}

std::size_t thread_budget() { return tbb::this_task_arena::max_concurrency(); }

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count <= 1 || thread_budget() == 1) {
    for (std::size_t i = 0; i < count; ++i) task(i);
    return;
  }
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, count, task); });
}

}  // namespace pushforward
