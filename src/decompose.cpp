// The passes that spell an op in other ops.
#define LOWERING_EXTERN_PASSES

#include <passes/decompose/all.hpp>
