// error: WrongOrder<Move<DecomposeMaxPool1d>, Before<DecomposeMaxPool2d>, ItEmits<DilatedMaxPool2d>>
#include <lowering/pipeline/lower.hpp>
#include <passes/decompose/decompose_max_pool1d.hpp>
#include <passes/decompose/decompose_max_pool2d.hpp>

namespace wrong_order {
using namespace lowering;

struct Backend {
  using accepts = Set<MaxPool2d, Reshape, Pad, Slice, Maximum>;
  using rejects = Set<DilatedMaxPool2d>;
};

Lowering lower_pools() {
#ifdef MISTAKE
  return lower<Set<MaxPool1d>, Backend>(DecomposeMaxPool2d{} | DecomposeMaxPool1d{});
#else
  return lower<Set<MaxPool1d>, Backend>(DecomposeMaxPool1d{} | DecomposeMaxPool2d{});
#endif
}

}  // namespace wrong_order
