// The kit for testing passes. It works with any test framework: a check that fails throws, and prints the graph.
//
//   testing::Example g;
//   g.output(g.make<MaxPool1d>({g.input({1, 2, 8}), {2}}));
//   g.run(DecomposeMaxPool1d{}).lacks<MaxPool1d>().has<MaxPool2d>(1);
#pragma once

#include "testing/example.hpp"
#include "testing/random_graph.hpp"
#include "testing/shrink.hpp"
