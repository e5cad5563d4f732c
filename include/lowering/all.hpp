// The whole library, but for the kit for testing passes, which is <lowering/testing.hpp>.
#pragma once

#include "convert/convert.hpp"
#include "convert/inspect.hpp"
#include "convert/read_graph.hpp"
#include "ir/parse.hpp"
#include "ir/views.hpp"
#include "pipeline/by_name.hpp"
#include "plan/memory_plan.hpp"
#include "plan/partition.hpp"
#include "version.hpp"
