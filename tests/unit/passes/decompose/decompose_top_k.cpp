#include <passes/decompose/decompose_top_k.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("DecomposeTopK puts the earlier of equals first") {
  for (const Int k : {1, 3, 6, 8}) {
    Example g;
    g.outputs(g.make_all<TopK>({g.input({3, 8}, DType::Int32), k}));
    g.outputs(g.make_all<TopK>({g.input_of({8}, {1, -infinity, 5, not_a_number, 5, -infinity, 0, 1}), k}));
    g.run(DecomposeTopK{}).lacks<TopK>();
  }
}

}  // namespace
}  // namespace lowering
