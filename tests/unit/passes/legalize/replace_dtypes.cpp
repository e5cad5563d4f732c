#include <passes/legalize/replace_dtypes.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("ReplaceDTypes says so, wraps bytes round, and refuses a constant that does not fit") {
  const ReplaceDTypes pass{{{DType::Int64, DType::Int32}, {DType::UInt8, DType::Int32}}};
  Example g;
  g.output(add(g, g.input_of({2}, {200, 3}, DType::UInt8), 100));
  g.run(pass).returns(DType::Int32).notes("uint8 tensors are int32");
  g.output(add(g, g.input({2}, DType::Int64), Int{1} << 40));
  g.is_refused_by(pass, "does not fit in int32");
}

}  // namespace
}  // namespace lowering
