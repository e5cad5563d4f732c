// The graph and its text, the ops, and what runs passes.
#define LOWERING_EXTERN_CORE

#include <lowering/eval/interpreter-inl.hpp>
#include <lowering/ir/copy-inl.hpp>
#include <lowering/ir/graph-inl.hpp>
#include <lowering/ir/parse.hpp>
#include <lowering/ir/print-inl.hpp>
#include <lowering/ir/verify-inl.hpp>
#include <lowering/pipeline/lower-inl.hpp>
#include <lowering/pipeline/step-inl.hpp>
#include <lowering/support/digest-inl.hpp>
#include <lowering/support/os-inl.hpp>
#include <lowering/types/size-inl.hpp>
#include <lowering/weights/block_reader-inl.hpp>
#include <lowering/weights/lazy_tensor-inl.hpp>
#include <ops/all.hpp>

namespace lowering {

template Graph detail::parse_among<void>(std::string_view, List<ReadableOp>, ElidedValues);
template std::string to_text<void>(const Graph&, bool);

}  // namespace lowering
