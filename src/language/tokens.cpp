#include "language/tokens.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "language/advice.hpp"

namespace pushforward::syntax {

void refuse_nesting(Span span) {
  throw Mistake(span, fmt::format("this is nested more than {} deep, the limit", kMaxNesting));
}

TokenStream::Nested::Nested(TokenStream& tokens) : tokens_(tokens) {
  if (++tokens.depth_ > kMaxNesting) refuse_nesting(tokens.peek().span);
}

const Token& TokenStream::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenStream::take() {
  const Token& token = peek();
  if (token.kind != Token::Kind::kEnd) ++next_;
  return token;
}

bool TokenStream::accept(std::string_view symbol) {
  if (!peek().is(symbol)) return false;
  take();
  return true;
}

void TokenStream::expect(std::string_view symbol, std::string_view purpose) {
  if (!accept(symbol)) fail_expecting(fmt::format("`{}` {}", symbol, purpose));
}

const Token& TokenStream::expect_name(std::string_view what) {
  if (!peek().is_name()) fail_expecting(what);
  return take();
}

void TokenStream::close(const Token& opening) {
  const std::string_view partner = opening.is("(") ? ")" : opening.is("[") ? "]" : "}";
  if (accept(partner)) return;
  const bool another_item = peek().starts_line && peek().kind == Token::Kind::kNumber;
  if (peek().starts_line && !another_item) {
    throw Mistake(opening.span, fmt::format("this `{}` is not closed: a `{}` or a comma is missing",
                                            opening.text, partner));
  }
  fail_expecting(fmt::format("`{}` or a comma", partner));
}

bool TokenStream::at_new_definition() const {
  if (!peek().starts_line || !peek().is_name()) return false;
  std::size_t ahead = 1;
  for (int open = 0; (open > 0 || peek(ahead).is("[")) && !peek(ahead).starts_line; ++ahead) {
    open += int(peek(ahead).is("[")) - int(peek(ahead).is("]"));
  }
  return peek(ahead).is("~") || peek(ahead).is("=");
}

void TokenStream::fail_expecting(std::string_view what) const {
  const Token& found = peek();
  if (found.starts_line && next_ > 0) {
    const Span span = last().span;
    throw Mistake(
        span, fmt::format("expected {} after `{}`", what, text_.substr(span.offset, span.length)));
  }
  throw Mistake(found.span, fmt::format("expected {}, but found `{}`{}", what,
                                        text_.substr(found.span.offset, found.span.length),
                                        advice_on_symbol(found.text)));
}

}  // namespace pushforward::syntax
