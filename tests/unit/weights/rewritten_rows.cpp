#include <lowering/weights/rewritten_rows.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("int4 is stored with 8 added, the even columns in the low halves") {
  const LazyTensor matrix(Tensor(DType::Int4, {2, 2}, {-8, 7, 0, -1}));
  CHECK(detail::unsigned_nibbles(matrix).load().reals() == Reals{0xf0, 0x78});
}

}  // namespace
}  // namespace lowering
