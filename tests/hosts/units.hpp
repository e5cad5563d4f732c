// One program of two translation units, which disagree on every macro and have a type of the same name each.
#pragma once

#include <lowering/ir/builder.hpp>
#include <lowering/pt2/archive/inflater.hpp>
#include <lowering/serialize/sink.hpp>
#include <lowering/weights/file_storage.hpp>

namespace units {
using namespace lowering;

Value namesake_of_portable_unit(Graph& graph, Value x);
std::string inflated_by_portable_unit(const SharedStorage& file);
void write_by_portable_unit(FileSink& sink, ByteSpan bytes);

}  // namespace units
