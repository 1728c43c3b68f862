#include "transport/term_search.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <queue>
#include <set>
#include <utility>

#include "numerics/linalg.hpp"
#include "transport/row_fit.hpp"

// Until the rows are put in order, a TermFactor's `row` is a coordinate.
namespace pushforward {
namespace {

constexpr std::size_t kMostTermsInSum = 16;
// A log scale is exponentiated, so a cubic one would extrapolate wildly.
constexpr std::size_t kMostLogScaleFactors = 2;
// With no more parents than this, a product of two is tried even if neither matters alone.
constexpr std::size_t kFewParents = 6;
// In nats: the most that one draw counts for or against a term.
constexpr double kLargestSay = 3;
// A term needs this share of its square to be new to the sum.
constexpr double kLeastNovelty = 1e-7;

Term times(Term term, const TermFactor& factor) {
  for (TermFactor& old : std::span(term.factors).first(term.degree)) {
    if (old.basis == Basis::kLinear) old.basis = Basis::kCapped;
  }
  term.coefficient = 0;
  term.factors[term.degree++] = factor;
  return term;
}

// A term of more factors needs that much more evidence, since it can go further wrong in the tails.
double complexity(const Term& term) { return (1 + term.degree) / 2.0; }

// Terms that might be added, with their values and the squares of those.
struct Candidates {
  std::vector<Term> terms;
  Batch values;
  Batch squares;
};

// What a score test of a new term in one of a row's sums needs.
struct ScoreTest {
  const TermSum* sum;
  bool of_log_scale;
  // At each draw: the variance of the score for the sum's value, and that score.
  Column information;
  Column slope;
};

struct Choice {
  double statistic = 0;
  Term term;
};

class TermSearch {
 public:
  TermSearch(const Batch& z, std::span<const double> weights, const TermSearchOptions& options,
             double& work)
      : z_(z),
        options_(options),
        weights_(as_column(weights)),
        effective_draws_(options.independence / column_dot(weights_, weights_)),
        threshold_(std::max(std::log(effective_draws_),
                            2 * std::log(kScanWork / 4 * (1 + options.parents.size())))),
        work_(work),
        fits_(z.dimension()),
        proposals_(z.dimension()),
        children_(z.dimension()) {
    for (const std::size_t parent : options.parents) prepare_parent(parent);
    common_ = tabulate(common_terms());
  }

  std::vector<Row> run() {
    for (std::size_t k = 0; k < z_.dimension(); ++k) propose(k);
    while (!queue_.empty()) {
      const std::size_t k = queue_.top().second;
      queue_.pop();
      accept(k);
      propose(k);
    }
    return rows_in_order();
  }

 private:
  struct Parent {
    Row row;
    std::array<Column, kBases> bases;
  };
  struct Proposal {
    RowFit fit;
    Term term;
  };

  void prepare_parent(std::size_t coordinate) {
    Parent& parent = parents_[coordinate];
    for (std::size_t i = 0; i < z_.size(); ++i) parent.row.cover(z_(i, coordinate));
    parent.bases.fill(column_of(z_, coordinate));
    triangular::bounded_bases(parent.row, parent.bases[0], parent.bases[1], parent.bases[2]);
  }

  Column values_of(const Term& term) const {
    const auto basis = [this](const TermFactor& factor) -> const Column& {
      return parents_.at(factor.row).bases[static_cast<std::size_t>(factor.basis)];
    };
    Column values = basis(term.factors[0]);
    for (std::size_t f = 1; f < term.degree; ++f) {
      values = column_product(std::move(values), basis(term.factors[f]));
    }
    return values;
  }

  Candidates tabulate(std::vector<Term> terms) const {
    const std::size_t count = terms.size();
    Candidates candidates{std::move(terms), Batch(z_.size(), count), Batch(z_.size(), count)};
    for (std::size_t t = 0; t < count; ++t) {
      const Column values = values_of(candidates.terms[t]);
      const Column squares = column_product(values, values);
      for (std::size_t b = 0; b < values.size(); ++b) {
        candidates.values.block(b)[t] = values[b];
        candidates.squares.block(b)[t] = squares[b];
      }
    }
    return candidates;
  }

  // The terms that every row tries.
  std::vector<Term> common_terms() const {
    std::vector<Term> terms;
    for (const std::size_t j : options_.parents) {
      const Term line = times({}, {j, Basis::kLinear});
      const Term sigmoid = times({}, {j, Basis::kSigmoid});
      const Term square = times(line, {j, Basis::kCapped});
      terms.insert(terms.end(), {line, sigmoid, square, times(square, {j, Basis::kCapped}),
                                 times(sigmoid, {j, Basis::kSigmoid})});
      if (options_.parents.size() > kFewParents) continue;
      for (const std::size_t i : options_.parents) {
        if (i < j) terms.push_back(times(line, {i, Basis::kCapped}));
      }
    }
    return terms;
  }

  static std::set<std::size_t> parents_of(const RowFit& fit) {
    std::set<std::size_t> parents;
    for (const TermSum* sum : {&fit.location, &fit.log_scale}) {
      for (const Term& term : sum->terms) {
        for (std::size_t f = 0; f < term.degree; ++f) parents.insert(term.factors[f].row);
      }
    }
    return parents;
  }

  // Each term of a sum, times a function of one of the row's parents.
  static std::vector<Term> products(const TermSum& sum, const std::set<std::size_t>& parents) {
    std::vector<Term> terms;
    for (const Term& term : sum.terms) {
      if (term.degree == 0 || term.degree == Term::kMostFactors) continue;
      for (const std::size_t j : parents) {
        terms.push_back(times(term, {j, Basis::kCapped}));
        terms.push_back(times(term, {j, Basis::kSigmoid}));
      }
    }
    return terms;
  }

  // The coordinate itself and all that depend on it: as its parents they would close a cycle.
  std::set<std::size_t> forbidden_parents(std::size_t coordinate) const {
    std::set<std::size_t> found{coordinate};
    for (std::vector<std::size_t> open{coordinate}; !open.empty();) {
      const std::size_t next = open.back();
      open.pop_back();
      for (const std::size_t child : children_[next]) {
        if (parents_.contains(child) && found.insert(child).second) open.push_back(child);
      }
    }
    return found;
  }

  static bool uses_any(const Term& term, const std::set<std::size_t>& coordinates) {
    return std::any_of(term.factors.begin(), term.factors.begin() + term.degree,
                       [&](const TermFactor& factor) { return coordinates.contains(factor.row); });
  }

  // The candidate with the largest Rao statistic, given the terms that the sum has already.
  Choice choose(const ScoreTest& test, const std::vector<const Candidates*>& lists,
                const std::set<std::size_t>& forbidden) {
    Choice best;
    const std::optional<Matrix> factor = cholesky(test.sum->gram(test.information));
    if (!factor || test.sum->terms.size() == kMostTermsInSum) return best;
    const auto weighted = scale_points(side_by_side(test.sum->columns), test.information);
    const Batch slope = side_by_side({&test.slope, 1});
    const Batch information = side_by_side({&test.information, 1});
    const std::vector<double> old_slopes = solve_lower(*factor, test.sum->dots(test.slope));

    for (const Candidates* list : lists) {
      if (list->terms.empty()) continue;
      work_ -= static_cast<double>(z_.size() * list->terms.size() * (3 + factor->rows()));
      const Matrix overlaps =
          solve_lower(*factor, lane_algebra::sum_of_outer_products(weighted, list->values));
      const Matrix slopes = lane_algebra::sum_of_outer_products(slope, list->values);
      const Matrix norms = lane_algebra::sum_of_outer_products(information, list->squares);
      for (std::size_t t = 0; t < list->terms.size(); ++t) {
        const Term& term = list->terms[t];
        double novelty = norms(0, t);
        double score = slopes(0, t);
        for (std::size_t i = 0; i < overlaps.rows(); ++i) {
          novelty -= overlaps(i, t) * overlaps(i, t);
          score -= overlaps(i, t) * old_slopes[i];
        }
        const double statistic = effective_draws_ * score * score / novelty / complexity(term);
        if (statistic > best.statistic && novelty > kLeastNovelty * norms(0, t) &&
            !(test.of_log_scale && term.degree > kMostLogScaleFactors) &&
            !uses_any(term, forbidden)) {
          best = {statistic, term};
        }
      }
    }
    if (test.of_log_scale && best.term.factors[0].basis == Basis::kLinear) {
      best.term.factors[0].basis = Basis::kCapped;
    }
    return best;
  }

  // The test for the log scale regresses sqrt |e|. With the likelihood's own e², a funnel's few
  // widest draws would decide it, and they make any term look right.
  std::array<ScoreTest, 2> score_tests(const RowFit& fit) const {
    Column roots = fit.residual;
    for (Lanes& lanes : roots) {
      for (double& value : lanes.values) value = std::sqrt(std::abs(value));
    }
    ScoreTest log_scale{&fit.log_scale, true, weights_, column_product(weights_, roots)};
    const double variance =
        column_dot(log_scale.slope, roots) - std::pow(column_dot(weights_, roots), 2);
    lane_algebra::combine(Lanes::all(variance), weights_, Lanes{}, log_scale.information);
    const Column per_scale = column_product(weights_, fit.inverse_scale);
    return {ScoreTest{&fit.location, false, column_product(per_scale, fit.inverse_scale),
                      column_product(per_scale, fit.residual)},
            std::move(log_scale)};
  }

  // The likelihood gained per draw, or 0 if that could be chance. For normal residuals the test is
  // the likelihood ratio's; its variance comes from the draws, so heavy tails do not fool it.
  double significant_gain(const RowFit& before, const RowFit& after, const Term& term) const {
    Column gains = before.loss;
    lane_algebra::add_multiple(Lanes::all(-1), after.loss, gains);
    const double gain = column_dot(gains, weights_);
    for (Lanes& lanes : gains) {
      for (double& value : lanes.values) value = std::clamp(value, -kLargestSay, kLargestSay);
    }
    const double mean = column_dot(gains, weights_);
    lane_algebra::add_multiple(Lanes::all(-mean), before.location.columns[0], gains);
    gains = column_product(std::move(gains), weights_);
    const double variance = column_dot(gains, gains) / options_.independence;
    return mean > 0 && 4 * mean * mean > threshold_ * complexity(term) * variance ? gain : 0;
  }

  // Queues the best next term of a row, if it has one.
  void propose(std::size_t k) {
    if (work_ <= 0) return;
    const Column z = column_of(z_, k);
    const RowFit fit = fits_[k].has_value() ? *fits_[k] : RowFit(z, weights_);
    const std::set<std::size_t> forbidden = forbidden_parents(k);
    double best_gain = 0;
    for (const ScoreTest& test : score_tests(fit)) {
      const Candidates own = tabulate(products(*test.sum, parents_of(fit)));
      const Choice choice = choose(test, {&common_, &own}, forbidden);
      if (!(choice.statistic > threshold_)) continue;
      RowFit larger = fit;
      (test.of_log_scale ? larger.log_scale : larger.location)
          .add(choice.term, values_of(choice.term));
      work_ -= larger.refit(z, weights_);
      if (const double gain = significant_gain(fit, larger, choice.term); gain > best_gain) {
        best_gain = gain;
        proposals_[k] = {std::move(larger), choice.term};
      }
    }
    if (best_gain > 0) queue_.emplace(best_gain, k);
  }

  void accept(std::size_t k) {
    std::optional<Proposal> proposal = std::exchange(proposals_[k], std::nullopt);
    if (!proposal || uses_any(proposal->term, forbidden_parents(k))) return;
    for (const std::size_t parent : parents_of(proposal->fit)) children_[parent].insert(k);
    fits_[k] = std::move(proposal->fit);
  }

  // Jarque and Bera's test.
  bool needs_shape(const RowFit& fit) const {
    const Column square = column_product(fit.residual, fit.residual);
    const Column weighted = column_product(square, weights_);
    const double skewness = column_dot(weighted, fit.residual);
    const double excess = column_dot(weighted, square) - 3;
    return effective_draws_ * (skewness * skewness / 6 + excess * excess / 24) > threshold_;
  }

  // Appends the row of coordinate k, if it needs one, after those of its parents.
  void append_row(std::size_t k, std::map<std::size_t, std::size_t>& positions,
                  std::vector<Row>& rows) const {
    const bool changes = fits_[k].has_value();
    const bool is_parent = !children_[k].empty();
    if (positions.contains(k) || !(changes || is_parent || options_.shapes)) return;
    const RowFit fit = changes ? *fits_[k] : RowFit(column_of(z_, k), weights_);
    for (const std::size_t parent : parents_of(fit)) append_row(parent, positions, rows);

    Row row = is_parent ? parents_.at(k).row : Row{};
    if (options_.shapes && needs_shape(fit)) row.shape.assign(kShapeKnots, 1);
    if (!changes && !is_parent && row.shape.empty()) return;
    row.coordinate = k;
    row.is_parent = is_parent;
    row.location = fit.location.terms;
    row.log_scale = fit.log_scale.terms;
    for (std::vector<Term>* terms : {&row.location, &row.log_scale}) {
      for (Term& term : *terms) {
        for (TermFactor& factor : std::span(term.factors).first(term.degree)) {
          factor.row = positions.at(factor.row);
        }
      }
    }
    positions[k] = rows.size();
    rows.push_back(std::move(row));
  }

  std::vector<Row> rows_in_order() const {
    std::vector<Row> rows;
    std::map<std::size_t, std::size_t> positions;
    for (std::size_t k = 0; k < z_.dimension(); ++k) append_row(k, positions, rows);
    return rows;
  }

  const Batch& z_;
  const TermSearchOptions& options_;
  Column weights_;
  double effective_draws_;
  // What a χ² statistic must exceed: BIC's log n, or more when there are many terms to choose from.
  double threshold_;
  double& work_;
  std::map<std::size_t, Parent> parents_;
  Candidates common_;
  std::vector<std::optional<RowFit>> fits_;
  std::vector<std::optional<Proposal>> proposals_;
  std::vector<std::set<std::size_t>> children_;
  std::priority_queue<std::pair<double, std::size_t>> queue_;
};

}  // namespace

std::vector<Row> search_terms(const Batch& z, std::span<const double> weights,
                              const TermSearchOptions& options, double& work) {
  return TermSearch(z, weights, options, work).run();
}

}  // namespace pushforward
