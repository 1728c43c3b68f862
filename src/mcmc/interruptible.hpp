#pragma once

#include <cstddef>
#include <functional>

namespace pushforward {

/// A task calls this often. It throws if the work is to be abandoned.
using StopPoint = std::function<void()>;

/// Like parallel_for, but calls `proceed` on this thread several times a second, if it is set.
/// Returns false if that said to stop, which ends each task at its next stop point.
bool interruptible_for(std::size_t count,
                       const std::function<void(std::size_t, const StopPoint&)>& task,
                       const std::function<bool()>& proceed);

}  // namespace pushforward
