// Any bytes, as a table, JSON data, a chain or an archive, give a result or an InputError.
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <string>

#include "pushforward/io/run.hpp"
#include "pushforward/numerics/archive.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/file.hpp"
#include "pushforward/numerics/hash.hpp"

namespace pushforward {
namespace {

template <class Read>
void read_as_file(std::string_view bytes, const char* extension, const Read& read) {
  const std::string path = std::filesystem::temp_directory_path() /
                           ("io_fuzzer-" + std::to_string(getpid()) + extension);
  write_file(path, bytes);
  try {
    read(path);
  } catch (const InputError&) {
  }
  std::filesystem::remove(path);
}

/// Under a right header and checksum, so that the search gets past them.
std::string as_archive(std::string_view record, Archive::Format format) {
  std::string bytes = Archive().serialize(format);
  bytes.resize(bytes.size() - 2 * sizeof(std::uint64_t));
  bytes += record;
  const std::uint64_t checksum = hash_bytes(bytes);
  return bytes.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

void read_every_way(std::string_view bytes) {
  constexpr Archive::Format kFormat{"any", 1};
  read_as_file(bytes, ".csv", [](const std::string& path) { read_table(path); });
  read_as_file(bytes, ".json", [](const std::string& path) { read_data({path}); });
  read_as_file(bytes, ".csv", [](const std::string& path) {
    const SavedRun run = read_run({path});
    judge(summarize(run.draws, run.weights), run.health());
  });
  read_as_file(as_archive(bytes, kFormat), "",
               [&](const std::string& path) { Archive::load(path, kFormat); });
}

}  // namespace
}  // namespace pushforward

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pushforward::read_every_way({reinterpret_cast<const char*>(data), size});
  return 0;
}
