// The kit for testing passes.
#include <lowering/testing/example-inl.hpp>
#include <lowering/testing/random_graph-inl.hpp>
#include <lowering/testing/shrink-inl.hpp>
