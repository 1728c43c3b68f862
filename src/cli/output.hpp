#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "pushforward/diagnostics/summary.hpp"
#include "pushforward/io/text_sink.hpp"

// Results go to standard output, and all else to standard error.
namespace pushforward::cli {

/// A TextSink for standard output.
void print(std::string_view text);
/// Throws Error if standard output lost anything.
void flush_output();

/// Prints rows of cells in aligned columns: the first `text_columns` to the left, the rest to the
/// right.
void print_columns(std::span<const std::vector<std::string>> rows, std::size_t text_columns = 1);

/// "kind: message", on standard error.
void tell(std::string_view kind, std::string_view message);
void tell_notes(std::span<const std::string> notes);
/// Warns of each piece of advice, and returns the status that the verdict calls for.
Status tell_verdict(const Verdict& verdict);

/// Call it before the work: throws InputError if `path` is a file that may not be replaced, and
/// Error if it cannot be written. An empty path is standard output.
void check_output_file(const std::string& path, bool overwrite);
/// Hands `write` a sink for that file, which appears only once it is complete.
void write_output(const std::string& path, const std::function<void(const TextSink&)>& write);

}  // namespace pushforward::cli
