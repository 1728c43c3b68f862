#pragma once

#include <functional>
#include <string_view>

namespace pushforward {

/// Receives a file's text piece by piece.
using TextSink = std::function<void(std::string_view)>;

}  // namespace pushforward
