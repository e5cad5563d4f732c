// error: WrongOrder<Move<DecomposeMaxPool1d>, Before<DecomposeMaxPool2d>, ItEmits<DilatedMaxPool2d>>
#include <lowering/backends/tflite.hpp>

namespace edited_stock {
using namespace lowering;

Lowering with_a_pass_moved() {
  const auto others = without<DecomposeMaxPool1d>(stock_passes<TfLite>());
#ifdef MISTAKE
  return lower<SourceOps, TfLite>(insert_after<DecomposeMaxPool2d>(others, DecomposeMaxPool1d{}));
#else
  return lower<SourceOps, TfLite>(insert_before<DecomposeMaxPool2d>(others, DecomposeMaxPool1d{}));
#endif
}

}  // namespace edited_stock
