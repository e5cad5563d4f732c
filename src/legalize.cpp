// The passes that fit a graph and its ends to a target.
#define LOWERING_EXTERN_PASSES

#include <passes/ends/all.hpp>
#include <passes/half/all.hpp>
#include <passes/half/scale_down_large_values-inl.hpp>
#include <passes/legalize/all.hpp>
#include <passes/legalize/limit_rank-inl.hpp>
