#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "language/tokens.hpp"

namespace pushforward::syntax {
namespace {

constexpr std::size_t kMaxTextBytes = std::size_t{4} << 20;

constexpr std::string_view kKeywords[] = {"for",  "in",   "fn",  "return", "if",
                                          "then", "else", "and", "or",     "not"};

struct Spelling {
  std::string_view written;
  std::string_view meant = written;
};

// Longer symbols come before their prefixes.
constexpr Spelling kSymbols[] = {
    {"%*%", "@"},  {"%/%"},      {"%%", "%"},  {"**", "^"}, {".*", "*"}, {"./", "/"}, {".^", "^"},
    {"&&", "and"}, {"||", "or"}, {"&", "and"}, {"<="},      {">="},      {"=="},      {"!="},
    {"+="},        {"-="},       {"*="},       {"/="},      {"+"},       {"-"},       {"*"},
    {"/"},         {"^"},        {"@"},        {"%"},       {"<"},       {">"},       {"="},
    {"~"},         {"!"},        {"("},        {")"},       {"["},       {"]"},       {"{"},
    {"}"},         {","},        {";"},        {":"},       {"|"},       {"'"},       {"?"}};

// Space, tab, no-break space and the byte order mark.
constexpr std::string_view kBlanks[] = {" ", "\t", "\xC2\xA0", "\xEF\xBB\xBF"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// The bytes of the letter that `text` starts with, or 0. Letters are those of ASCII, `_`, and
/// the alphabets from Latin-1 to Cyrillic, which take two bytes.
std::size_t letter_length(std::string_view text) {
  if (text.empty()) return 0;
  const auto first = static_cast<unsigned char>(text[0]);
  if (first == '_' || (first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z')) return 1;
  const bool sign = text.starts_with("×") || text.starts_with("÷");
  const bool continued = text.size() > 1 && (static_cast<unsigned char>(text[1]) & 0xC0U) == 0x80;
  return first >= 0xC3 && first <= 0xD4 && continued && !sign ? 2 : 0;
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  std::vector<Token> run() {
    for (skip_blanks(); !rest().empty(); skip_blanks()) {
      if (letter_length(rest()) > 0) {
        word();
      } else if (is_digit(at(0)) || (at(0) == '.' && is_digit(at(1)))) {
        number();
      } else if (at(0) == '"') {
        string();
      } else {
        symbol();
      }
    }
    starts_line_ = true;
    emit(Token::Kind::kEnd, 0);
    return std::move(tokens_);
  }

 private:
  std::string_view rest() const { return text_.substr(offset_); }
  char at(std::size_t ahead) const { return ahead < rest().size() ? rest()[ahead] : '\0'; }

  Token& emit(Token::Kind kind, std::size_t length) {
    tokens_.push_back({kind, rest().substr(0, length), {offset_, length}, 0, starts_line_});
    offset_ += length;
    starts_line_ = false;
    return tokens_.back();
  }

  void skip_blanks() {
    while (!rest().empty()) {
      const auto* blank = std::find_if(std::begin(kBlanks), std::end(kBlanks),
                                       [&](auto text) { return rest().starts_with(text); });
      if (blank != std::end(kBlanks)) {
        offset_ += blank->size();
      } else if (at(0) == '\n' || at(0) == '\r') {
        starts_line_ = true;
        ++offset_;
      } else if (!skip_comment()) {
        return;
      }
    }
  }

  bool skip_comment() {
    if (rest().starts_with("/*")) {
      const std::size_t end = rest().find("*/", 2);
      if (end == std::string_view::npos) throw Mistake({offset_, 2}, "this comment never ends");
      starts_line_ = starts_line_ || rest().substr(0, end).find('\n') != std::string_view::npos;
      offset_ += end + 2;
      return true;
    }
    if (at(0) != '#' && !rest().starts_with("//")) return false;
    // After a value, Stan's comment could be Python's division: either guess might be wrong.
    if (at(0) == '/' && !starts_line_ && !tokens_.back().is(";") && !tokens_.back().is("{") &&
        !tokens_.back().is("}")) {
      throw Mistake({offset_, 2}, "write `#` to start a comment here, or `%/%` to divide integers");
    }
    offset_ += std::min(rest().find_first_of("\r\n"), rest().size());
    return true;
  }

  void word() {
    std::size_t length = 0;
    while (const std::size_t step =
               is_digit(at(length)) ? 1 : letter_length(rest().substr(length))) {
      length += step;
    }
    if (at(length) == '.' && letter_length(rest().substr(length + 1)) > 0) {
      throw Mistake({offset_ + length, 1},
                    "names have no dots: write tau_y for tau.y, exp(x) for np.exp(x), and "
                    "transpose(X) for X.T");
    }
    const bool keyword =
        std::count(std::begin(kKeywords), std::end(kKeywords), rest().substr(0, length)) > 0;
    emit(keyword ? Token::Kind::kSymbol : Token::Kind::kName, length);
  }

  void number() {
    double value = 0;
    const char* first = rest().data();
    const auto [end, error] = std::from_chars(first, first + rest().size(), value);
    Token& token = emit(Token::Kind::kNumber, end - first);
    token.number = value;
    if (error != std::errc()) throw Mistake(token.span, "this number is out of range");
    if (letter_length(rest()) > 0 || (at(0) == '.' && is_digit(at(1)))) {
      throw Mistake({token.span.offset, token.span.length + 1},
                    "this is not a number. A product needs its `*`, as in 2 * x");
    }
  }

  void string() {
    const std::size_t end = rest().find_first_of("\"\n", 1);
    if (at(end) != '"') throw Mistake({offset_, 1}, "this string does not end on its line");
    Token& token = emit(Token::Kind::kString, end + 1);
    token.text = token.text.substr(1, end - 1);
  }

  void symbol() {
    for (const Spelling& spelling : kSymbols) {
      if (!rest().starts_with(spelling.written)) continue;
      emit(Token::Kind::kSymbol, spelling.written.size()).text = spelling.meant;
      return;
    }
    const auto byte = static_cast<unsigned char>(at(0));
    throw Mistake({offset_, 1},
                  byte > ' ' && byte <= '~'
                      ? fmt::format("`{}` has no meaning in a model", at(0))
                      : fmt::format("this character (byte {:#04x}) has no meaning in a model. "
                                    "Operators and quotes are plain ASCII",
                                    byte));
  }

  std::string_view text_;
  std::size_t offset_ = 0;
  bool starts_line_ = true;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  if (text.size() > kMaxTextBytes) {
    throw Mistake({}, fmt::format("a model's text may have at most {} bytes", kMaxTextBytes));
  }
  return Lexer(text).run();
}

}  // namespace pushforward::syntax
