// The whole library, but for the parts that few files need:
//
//   <lowering/testing.hpp>                  the kit for testing passes
//   <lowering/command/main.hpp>             the command
//   <lowering/serialize/wire_reader.hpp>    reading a file back; wire_json.hpp prints it
//   <lowering/ir/views.hpp>                 a graph as range-v3 views
//   <lowering/convert/html_report.hpp>      a report as a page
//   <lowering/bundle/convert.hpp>           bundles for LiteRT-LM; text_runner.hpp is for ExecuTorch's runner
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
