#pragma once

#include <lowering/backends/target.hpp>

#include "swish.hpp"

namespace tiny {

/// The pipeline and the writer.
Target target();

/// The graph that a file stands for.
Graph decode(ByteSpan file);

}  // namespace tiny
