// The loops that convert blocks of floats.
#include "../support.hpp"

namespace lowering {
namespace {

/// Random bit patterns, ties between integers, and ties between float16s.
Bytes awkward_floats(Int count, Random& random) {
  Bytes bytes = Bytes::of_length(count * 4);
  for (Int i = 0; i < count; ++i) {
    auto bits = static_cast<std::uint32_t>(random.between(0, 0xffffffff));
    if (i % 3 == 1) bits = std::bit_cast<std::uint32_t>(static_cast<float>(random.between(-300, 300)) / 2);
    if (i % 3 == 2) bits = static_cast<std::uint32_t>(random.between(0x33000, 0x48000) << 12);
    detail::store(bytes.data(), i, bits);
  }
  return bytes;
}

/// All that a set of kernels makes of some floats.
Bytes results_of(const detail::FloatKernels& kernels, Bytes floats) {
  const Int count = floats.length() / 4;
  Bytes results = Bytes::of_length(4 + 8 * count);
  detail::store(results.data(), 0, kernels.largest_magnitude(floats.data(), count));
  kernels.round_to_int8(floats.data(), count, 127, results.data() + 4);
  kernels.round_to_int8(floats.data(), count, 7, results.data() + 4 + count);
  kernels.round_to_float16(floats.data(), count, results.data() + 4 + 2 * count);
  kernels.widen_bfloat16(floats.data(), count, results.data() + 4 + 4 * count);
  kernels.scale(floats.data(), count, 0.3F);
  return results + floats;
}

TEST_CASE("The kernels chosen for this CPU give the bytes of the portable ones") {
  Random random(0);
  for (const Int count : iota(70) + Ints{30001}) {
    const Bytes floats = awkward_floats(count, random);
    REQUIRE((results_of(detail::fastest_kernels(), floats) == results_of(detail::portable::kernels, floats)));
  }
}

TEST_CASE("Every 16-bit float widens in a block as it does alone") {
  constexpr Int count = 1 << 16;
  Bytes halves = Bytes::of_length(count * 2), block = Bytes::of_length(count * 4), alone = block;
  for (Int i = 0; i < count; ++i) detail::store(halves.data(), i, static_cast<std::uint16_t>(i));
  for (const auto widen : {&detail::from_float16, &detail::from_bfloat16}) {
    detail::widen_to_float32(halves.data(), widen == &detail::from_float16 ? DType::Float16 : DType::BFloat16, count,
                             block.data());
    for (Int i = 0; i < count; ++i) detail::store(alone.data(), i, widen(static_cast<std::uint16_t>(i)));
    CHECK((block == alone));
  }
}

}  // namespace
}  // namespace lowering
