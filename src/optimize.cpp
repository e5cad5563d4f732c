// The passes that make a graph smaller or faster.
#define LOWERING_EXTERN_PASSES

#include <passes/cleanup/all.hpp>
#include <passes/fuse/all.hpp>
#include <passes/layout/all.hpp>
#include <passes/layout/choose_layouts-inl.hpp>
