// The whole library. <lowering/compiled.hpp> is the lighter way in, for a host that links it. Left out are three parts
// that few hosts need: <lowering/testing.hpp>, the kit for testing passes, <lowering/ir/views.hpp>, a graph as range-v3
// views, and <lowering/bundle/convert.hpp>, bundles for LiteRT-LM.
#pragma once

// First, so that the compiler's messages name these by a short path.
#include "../passes/all.hpp"

// The rest.
#include "convert/convert.hpp"
#include "convert/inspect.hpp"
#include "convert/read_graph.hpp"
#include "ir/parse.hpp"
#include "pipeline/by_name.hpp"
#include "plan/memory_plan.hpp"
#include "plan/partition.hpp"
#include "version.hpp"
