#include <passes/decompose/decompose_var.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("DecomposeVar honours every correction, and does not cancel") {
  for (const double correction : {0.0, 1.0, 1.5, 2.0, 9.0}) {
    Example g;
    g.output(g.make<Var>({g.input({2, 3, 4}), {0, -1}, correction, true}));
    g.output(g.make<Var>({g.input_of({4}, {10000, 10001, 10002, 10003}), {}, correction}));
    g.output(g.make<Var>({g.input({Size::symbol("n", 5)}), {}, correction}));
    g.run(DecomposeVar{}).lacks<Var>();
  }
}

}  // namespace
}  // namespace lowering
