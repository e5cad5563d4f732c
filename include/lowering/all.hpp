// The whole library, but for two parts that are slow to compile: <lowering/testing.hpp>, the kit for testing passes,
// and <lowering/ir/views.hpp>, a graph as range-v3 views.
#pragma once

#include "convert/convert.hpp"
#include "convert/inspect.hpp"
#include "convert/read_graph.hpp"
#include "ir/parse.hpp"
#include "pipeline/by_name.hpp"
#include "plan/memory_plan.hpp"
#include "plan/partition.hpp"
#include "version.hpp"
