#include "cli/output.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "numerics/text.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/file.hpp"

namespace pushforward::cli {
namespace {

/// In characters of UTF-8.
std::size_t display_width(std::string_view cell) {
  return std::count_if(cell.begin(), cell.end(), [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

void print(std::string_view text) {
  if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stdout);
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error(std::string("cannot write the output: ") + std::strerror(errno));
  }
}

void print_columns(std::span<const std::vector<std::string>> rows, std::size_t text_columns) {
  std::vector<std::size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c)
      widths[c] = std::max(widths[c], display_width(row[c]));
  }
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string padding(widths[c] - display_width(row[c]), ' ');
      line += c < text_columns ? printable(row[c]) + padding : padding + printable(row[c]);
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    print(line + '\n');
  }
}

void tell(std::string_view kind, std::string_view message) {
  std::fflush(stdout);
  std::fputs((std::string(kind) + ": " + std::string(message) + '\n').c_str(), stderr);
}

void tell_notes(std::span<const std::string> notes) {
  for (const std::string& note : notes) tell("note", note);
}

Status tell_verdict(const Verdict& verdict) {
  for (const std::string& advice : verdict.advice) tell("warning", advice);
  return verdict.trusted ? Status::kDone : Status::kUntrusted;
}

void check_output_file(const std::string& path, bool overwrite) {
  namespace fs = std::filesystem;
  if (path.empty()) return;
  if (fs::is_directory(path)) throw InputError(path + " is a folder, and a file is needed here");
  if (fs::is_regular_file(path) && fs::file_size(path) > 0 && !overwrite) {
    throw InputError(path + " already exists. Choose another name, or add --overwrite");
  }
  if (!fs::exists(fs::symlink_status(path))) const OutputFile probe(path);
}

void write_output(const std::string& path, const std::function<void(const TextSink&)>& write) {
  if (path.empty()) return write(print);
  OutputFile file(path);
  write([&](std::string_view text) { file.write(text); });
  file.commit();
}

}  // namespace pushforward::cli
