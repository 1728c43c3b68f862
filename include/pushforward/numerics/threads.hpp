#pragma once

#include <cstddef>
#include <functional>

namespace pushforward {

/// Runs `job`, and every parallel_for inside it, on at most `threads` threads. With 0 it keeps the
/// enclosing budget, which at the top is every core.
void with_threads(std::size_t threads, const std::function<void()>& job);

/// The threads in the current budget. Use it to size scratch space, never to order a sum.
std::size_t thread_budget();

/// Calls task(0), ..., task(count - 1) in any order, and rethrows an exception from one of them.
/// Calls may nest. While it waits, a thread runs only tasks of this call.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace pushforward
