#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "model/inversion.hpp"
#include "model/ranges.hpp"

namespace pushforward {

/// Where the value of a draw comes from.
enum class Treatment : std::uint8_t {
  kGiven,    ///< From the data or from a fit.
  kSolved,   ///< From an observed map of it.
  kSampled,  ///< From coordinates, through its support.
  kMapped,   ///< From coordinates, through the centring map.
  kSummed,   ///< It is summed out, then drawn back.
  kDrawn,    ///< From its own distribution.
};

/// The repeats of a site that get one treatment.
struct Part {
  std::size_t site = 0;
  Treatment treatment = Treatment::kDrawn;
  /// Empty for all of them.
  Positions repeats;
  std::size_t count = 0;
  /// The values of a kGiven part. A kSampled vector that is partly observed has them too, with NaN
  /// for the rest; a kDrawn vector may have its leading elements.
  Tensor given;
  std::shared_ptr<const Solution> solution;

  // Filled in by make_plan().
  std::size_t group = 0;
  Support::Kind kind = Support::Kind::kReal;
  ValueRange range;
  /// Its distribution or its value depends on a discrete latent variable.
  bool follows_discrete = false;
};

/// Parts that differ only in their arguments, as the steps of an unrolled loop do. Their density is
/// built once, on arrays.
struct Group {
  std::vector<std::size_t> parts;
  std::size_t count = 0;
  std::vector<ValueRange> argument_ranges;
  /// Of a kMapped group: its precisions are in units of 1 / noise_scale².
  Tensor noise_scale = 1.0;
};

/// A story, and what is to be done with each of its draws.
struct StoryPlan {
  Story story;
  /// Those of one site are neighbours, and come after those of the sites that they depend on.
  std::vector<Part> parts;
  std::vector<Pin> pins;
  std::vector<Group> groups;
  /// For each quantity, whether it depends on a part that is not given.
  std::vector<bool> varies;

  const Site& site(const Part& part) const { return story.sites[part.site]; }
  const Quantity& quantity(const Part& part) const { return story.quantities[site(part).quantity]; }
  const Part& first(const Group& group) const { return parts[group.parts[0]]; }
  /// The position in its quantity of an element of a part.
  std::size_t position(const Part& part, std::size_t element) const;
  /// In order, the parts of the sites whose placeholders appear in these expressions.
  std::vector<std::size_t> parts_under(std::span<const Expr> roots) const;
};

/// Of one site, the repeats whose entry in `treatments` is `which`. Its count may be 0.
Part part_of(std::size_t site, const std::vector<Treatment>& treatments, Treatment which);

/// Analyses and groups the parts. It refines each kSampled one to kMapped or kSummed if that suits
/// it, but does not sum out the sites that `unsummable` marks.
StoryPlan make_plan(Story story, std::vector<Part> parts, std::vector<Pin> pins = {},
                    const std::vector<bool>& unsummable = {});

}  // namespace pushforward
