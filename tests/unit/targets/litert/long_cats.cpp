#include <lowering/targets/litert/long_cats.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Seven parts are joined five at a time") {
  Example g;
  Values parts;
  for (const Int width : iota(1, 8)) parts.push_back(g.input({2, width}));
  g.output(cat(g, parts, 1));
  g.run(SplitCatIntoFives{}).has<Cat>(3);
}

}  // namespace
}  // namespace lowering
