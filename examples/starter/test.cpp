#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <lowering/testing.hpp>

#include "backend.hpp"

namespace tiny {

TEST_CASE("FuseSwish takes a sigmoid that gates its own operand, and no other") {
  testing::Example g;
  const Value x = g.input({2, 3}), gate = g.make<Sigmoid>({x});
  g.outputs({mul(g, gate, x), mul(g, gate, g.input({2, 3}))});
  g.run(FuseSwish{}).has<Swish>(1).has<Mul>(1);
}

TEST_CASE("A file gives the values of the graph that was written") {
  testing::Example g;
  const Value y = g.make<Linear>({g.input({2, 3}), g.weight({4, 3}), g.weight({4})});
  g.output(add(g, mul(g, g.make<Swish>({y, 0.5}), y), mul(g, y, g.make<Sigmoid>({y}))));
  g.round_trip(target(), &decode).has<Swish>(2);
}

}  // namespace tiny
