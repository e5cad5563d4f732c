#include <passes/cleanup/remove_empty_tensors.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("RemoveEmptyTensors makes constants of results without elements") {
  Example g;
  g.output(g.make<Sin>({g.input({2, 1})}));
  g.run(RemoveEmptyTensors{}).changes_nothing();
  g.output(g.make<Cos>({g.input({2, 0})}));
  g.run(RemoveEmptyTensors{}).lacks<Cos>();
}

}  // namespace
}  // namespace lowering
