#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "pushforward/numerics/file.hpp"

namespace pushforward {

/// A folder that goes when the test ends.
class ScratchFolder {
 public:
  ScratchFolder() : root_(testing::TempDir() + "pushforward-XXXXXX") {
    EXPECT_NE(mkdtemp(root_.data()), nullptr);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  std::string path(const std::string& name) const { return root_ + "/" + name; }
  /// Returns the new file's path.
  std::string write(const std::string& name, std::string_view bytes) const {
    write_file(path(name), bytes);
    return path(name);
  }

 private:
  std::string root_;
};

}  // namespace pushforward
