#include <passes/decompose/decompose_scan.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("a scan past the limit for unrolling stays a loop, though each of its rounds is short") {
  Example g;
  const Subgraph body = std::make_shared<Graph>();
  const Value total = body->add_input("total", {DType::Float32, {1}});
  const Value next = add(AnyBuilder(*body), total, body->add_input("row", total.type()));
  body->add_output(next);
  body->add_output(next);
  g.outputs(g.make_all<Scan>({body, {g.input({1})}, {g.input({4900, 1})}}));
  g.run(together(LowerScanToLoop{.only_if_needed = true}, UnrollScan{})).has<WhileLoop>(1).has_at_most<Add>(71);
}

}  // namespace
}  // namespace lowering
