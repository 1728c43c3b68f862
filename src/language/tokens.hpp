#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "language/syntax.hpp"

namespace pushforward::syntax {

struct Token {
  /// Keywords are symbols.
  enum class Kind : std::uint8_t { kName, kNumber, kString, kSymbol, kEnd };

  Kind kind = Kind::kEnd;
  /// A symbol has our own spelling here: `^` for `**`, `and` for `&&`.
  std::string_view text;
  Span span;
  double number = 0;
  bool starts_line = false;

  bool is(std::string_view symbol) const { return kind == Kind::kSymbol && text == symbol; }
  bool is_name() const { return kind == Kind::kName; }
  bool is_name(std::string_view name) const { return is_name() && text == name; }
};

/// The tokens of a text, which outlives them, ending with one of kind kEnd.
std::vector<Token> tokenize(std::string_view text);

/// Reads tokens in order.
class TokenStream {
 public:
  /// Counts one level of nesting while it lives.
  class Nested {
   public:
    explicit Nested(TokenStream& tokens);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --tokens_.depth_; }

   private:
    TokenStream& tokens_;
  };

  explicit TokenStream(std::string_view text) : text_(text), tokens_(tokenize(text)) {}

  const Token& peek(std::size_t ahead = 0) const;
  const Token& last() const { return tokens_[next_ == 0 ? 0 : next_ - 1]; }
  const Token& take();
  bool accept(std::string_view symbol);
  void expect(std::string_view symbol, std::string_view purpose);
  const Token& expect_name(std::string_view what);
  /// Takes the partner of an opening bracket.
  void close(const Token& opening);
  /// Whether a new line starts here with `name ~` or `name[...] =`, which no expression can hold.
  bool at_new_definition() const;
  /// Throws "expected `what`", pointing at the end of the line if that is where it is missing.
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  std::string_view text_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::size_t depth_ = 0;
};

[[noreturn]] void refuse_nesting(Span span);

}  // namespace pushforward::syntax
