#include <passes/cleanup/simplify_movement.hpp>
#include <passes/decompose/decompose_recurrent.hpp>
#include <passes/decompose/decompose_scan.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("a layer that had its batch first is scanned along its second axis, with no transpose") {
  const Int steps = GENERATE(3, 9, 101);
  Example g({.tolerance = 1e-4});
  const Value x = transpose(g, g.input({3, steps, 2}), 0, 1), hidden = mul(g, g.weight({24, 8}), 0.2);
  g.output(transpose(g, g.make<Recurrent>({"gru", x, {g.input({3, 8})}, g.weight({24, 2}), hidden}), 0, 1));
  g.run(sequence(DecomposeRecurrent{}, together(LowerScanToLoop{}, UnrollScan{}), SimplifyMovement{}))
      .lacks<Scan, Permute>();
}

TEST_CASE("a recurrent layer is a loop, or is unrolled") {
  const std::string cell = GENERATE("lstm", "gru", "tanh", "relu");
  const Int steps = GENERATE(3, 9, 101), gates = 8 * Recurrent::gates_of(cell);
  Example g({.tolerance = 1e-4});
  const Values state = Values{g.input({3, 8}), g.input({3, 8})}.first(cell == "lstm" ? 2 : 1);
  const Value hidden = mul(g, g.weight({gates, 8}), 0.2);
  g.outputs(
      g.make_all<Recurrent>({cell, g.input({steps, 3, 2}), state, g.weight({gates, 2}), hidden, g.weight({gates})}));
  const testing::Outcome looped = g.run(sequence(DecomposeRecurrent{}, together(LowerScanToLoop{}, UnrollScan{})));
  looped.lacks<Recurrent, Scan>().has<WhileLoop>(steps == 101 ? 2 : steps / 9);
  g.run(sequence(DecomposeRecurrent{}, UnrollScan{})).lacks<Scan, WhileLoop>();
}

}  // namespace
}  // namespace lowering
