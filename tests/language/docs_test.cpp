// The reference names every built-in function, and its models parse.
#include "language/builtins.hpp"
#include "language/stories.hpp"
#include "pushforward/numerics/file.hpp"

namespace pushforward {
namespace {

std::string doc_page(const std::string& name) {
  return read_file(std::string(PUSHFORWARD_SOURCE_DIR) + "/docs/" + name, 1'000'000);
}

TEST(Docs, NameEveryBuiltin) {
  const std::string page = doc_page("language.md");
  for (const std::string& name : builtin_names()) {
    EXPECT_TRUE(page.find("`" + name + "`") != std::string::npos ||
                page.find("`" + name + "(") != std::string::npos)
        << name;
  }
}

TEST(Docs, ShowModelsThatParse) {
  for (const char* name : {"language.md", "from-stan.md"}) {
    const std::string page = doc_page(name);
    const std::string opening = "\n\n```\n";
    int count = 0;
    for (auto at = page.find(opening); at != std::string::npos; at = page.find(opening, at)) {
      at += opening.size();
      const std::string model = page.substr(at, page.find("```", at) - at);
      EXPECT_EQ(input_error_of([&] { return Script(model); }), "no InputError");
      ++count;
    }
    EXPECT_GT(count, 0);
  }
}

}  // namespace
}  // namespace pushforward
