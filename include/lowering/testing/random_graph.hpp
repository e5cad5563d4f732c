// Seeded float graphs, full of what layout and shape rewrites get wrong.
//
// Most axes have one of a few sizes, so a mixed-up axis still gives a valid shape and shows only in the values.
// Every op is continuous, so rounding cannot flip a result.
#pragma once

#include <lowering/eval/compare.hpp>

#include "../../ops/all.hpp"

namespace lowering::testing {

/// A graph of about `size` ops, and of rank 7 at most. A seed gives the same graph on every platform.
Graph random_graph(std::uint64_t seed, Int size = 10);

}  // namespace lowering::testing

#ifndef LOWERING_COMPILED
#include "random_graph-inl.hpp"
#endif
