#include "pushforward/model/story_builder.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "support/errors.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kBuilderLimit = 1000;

Source standard_normal_source() { return make_source("normal", {0.0, 1.0}); }

TEST(StoryBuilder, KeepsEachElementInPlaceAsBothAxesGrow) {
  StoryBuilder builder(kBuilderLimit);
  const std::size_t x = builder.declare({.name = "x"});
  for (int j = 0; j < 5; ++j) {
    for (int i = 0; i < 3; ++i) {
      if (i != 2 || j != 0) builder.assign({x, {double(i), double(j)}}, 5.0 * i + j, {});
    }
  }
  const Story story = std::move(builder).finish();
  const Tensor& value = story.quantities[0].value;
  ASSERT_EQ(value.shape(), (Shape{3, 5}));
  for (std::size_t position = 0; position < 15; ++position) {
    EXPECT_THAT(value.flat().constant()[position],
                testing::NanSensitiveDoubleEq(position == 10 ? std::nan("") : double(position)));
  }
}

TEST(StoryBuilder, ReadsBackTheExprThatWasWritten) {
  StoryBuilder builder(kBuilderLimit);
  const std::size_t x = builder.declare({.name = "x"});
  const Tensor row(Expr::input(2), {2});
  const Tensor rows(Expr::input(4), {2}, 2);
  const Tensor scattered(Expr(Array{3, 0}), {}, 2);
  builder.assign({x, {1.0}}, row, {});
  builder.assign({x, {scattered}, 2}, rows, {});
  EXPECT_EQ(builder.read(x, {1.0}, {}).flat().node(), row.flat().node());
  EXPECT_EQ(builder.read(x, {scattered}, {}).flat().node(), rows.flat().node());
  EXPECT_THAT(input_error_of([&] { builder.read(x, {}, {}); }),
              testing::HasSubstr("x[3,1] is used before it is defined"));
}

TEST(StoryBuilder, ForgetsWhatCameAfterAMark) {
  StoryBuilder builder(kBuilderLimit);
  const std::size_t x = builder.declare({.name = "x"});
  builder.draw({x, {1.0}}, standard_normal_source(), 0, {});
  const StoryBuilder::Mark mark = builder.mark();
  builder.draw({x, {Array{0, 2, 3}}}, standard_normal_source(), 1, {});
  builder.add_factor({builder.read(x, {}, {})});
  builder.assign({builder.declare({.name = "y"})}, 1.0, {});
  builder.rewind(mark);
  builder.draw({x, {Array{4, 0}}}, standard_normal_source(), 2, {});

  const Story story = std::move(builder).finish();
  EXPECT_EQ(story.quantities.size(), 1);
  EXPECT_TRUE(story.factors.empty());
  ASSERT_EQ(story.sites.size(), 2);
  EXPECT_EQ(story.sites[0].positions, Positions{1});
  EXPECT_EQ(story.sites[1].positions, (Positions{4, 0}));
}

}  // namespace
}  // namespace pushforward
