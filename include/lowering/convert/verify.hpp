// Lowers a graph, and compares it before and after on the interpreter.
#pragma once

#include <lowering/eval/samples.hpp>
#include <lowering/pipeline/lower.hpp>
#include <lowering/pipeline/observers.hpp>

namespace lowering {

/// Throws, naming the first pass at fault, if the values change. A quantized graph is meant to differ, so for one the
/// notes give its error and the layers that lose most. The inputs are the first of `samples`, or else random.
PassResult lower_and_verify(Graph& graph, const Lowering& lowering, const Samples& samples = {},
                            const Observers& observers = {});

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "verify-inl.hpp"
#endif
