// The quirks of each device, and the formats' writers.
#define LOWERING_EXTERN_PASSES

#include <lowering/formats/tflite/writer-inl.hpp>
#include <lowering/serialize/serialize-inl.hpp>
#include <lowering/targets/ethos_u/target.hpp>
#include <lowering/targets/ethos_u/vela-inl.hpp>
#include <lowering/targets/executorch/target.hpp>
#include <lowering/targets/exynos/target.hpp>
#include <lowering/targets/gpu/target.hpp>
#include <lowering/targets/micro/target.hpp>
#include <lowering/targets/onert/target.hpp>
#include <lowering/targets/qualcomm/target.hpp>

namespace lowering {

template class detail::executorch::Method<>;
template class detail::executorch::Kernels<>;
template class detail::executorch::SpelledLayers<void>;
template class detail::executorch::Writer<>;
template struct detail::executorch::Encoders<>;
template struct detail::tflite::Encoders<>;
template struct detail::tosa::Encoders<>;
template class detail::xnnpack::Writer<>;
template struct detail::xnnpack::Encoders<>;
template Written write_flatbuffer(const detail::tflite::Model&, const char*, const Blobs&, Sink&, const WriteOptions&);

}  // namespace lowering
