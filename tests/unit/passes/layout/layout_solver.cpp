#include <passes/layout/axis_groups.hpp>
#include <passes/layout/layout_sites.hpp>
#include <passes/layout/layout_solver.hpp>

#include "../../helpers/layout_puzzles.hpp"

namespace lowering {
namespace {

/// Free sites that start in the usual order, then a few fixed ones in any.
struct LayoutPuzzle {
  static constexpr Int tensor_count = 6, free_count = 6;
  detail::LayoutSites sites;

  LayoutPuzzle(Random& random, Int rank) {
    for (Int i = 0; i < tensor_count; ++i) sites.add_tensor({{}, 100 * random.between(1, 9)});
    for (Int i = 0; i < free_count + 5; ++i) {
      const bool is_fixed = i >= free_count;
      sites.add_site(is_fixed ? random.permutation(rank) : iota(rank), is_fixed);
      const Ints shuffled = random.permutation(tensor_count);
      for (const Int tensor : shuffled.first(is_fixed ? 1 : random.between(2, 3)))
        sites.add_port(tensor, detail::trailing_groups(rank, rank));
    }
  }

  Int cost() const { return detail::LayoutSolver(sites).total_cost(); }

  Int solved_cost() const {
    detail::LayoutSolver solver(sites);
    solver.solve();
    return solver.total_cost();
  }
};

TEST_CASE("The layout solver agrees with brute force when there are two layouts") {
  Random random(0);
  for (Int round = 0; round < 60; ++round) {
    LayoutPuzzle puzzle(random, 2);
    const Int solved = puzzle.solved_cost();
    Int best = puzzle.cost();
    for (Int flips = 1; flips < 1 << LayoutPuzzle::free_count; ++flips) {
      for (const Int site : iota(LayoutPuzzle::free_count))
        puzzle.sites.site(site).order =
            puzzle.sites.catalog().number_of((flips >> site & 1) != 0 ? Ints{1, 0} : Ints{0, 1});
      best = std::min(best, puzzle.cost());
    }
    CAPTURE(round);
    REQUIRE(solved == best);
  }
}

TEST_CASE("The layout solver is never worse than its start when there are more") {
  Random random(0);
  Int improved = 0;
  for (Int round = 0; round < 60; ++round) {
    const LayoutPuzzle puzzle(random, 3);
    const Int saving = puzzle.cost() - puzzle.solved_cost();
    REQUIRE(saving >= 0);
    improved += Int{saving > 0};
  }
  CHECK(improved > 0);
}

}  // namespace
}  // namespace lowering
