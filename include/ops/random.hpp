// Random numbers.
#pragma once

#include <random>

#include "sizes.hpp"

namespace lowering {

/// The shape of a draw, and its distribution.
struct DrawArgs {
  Value sizes;  ///< what `size` holds at run time
  Shape size;
  bool is_normal = false;  ///< standard normal, or else uniform from 0 to below 1
  Int seed = 0;            ///< for the interpreter alone
};

/// Random numbers in float32, which a file draws anew at each call. The interpreter gives the same ones for the same
/// seed, so that two graphs can be compared.
struct Draw {
  using Args = DrawArgs;
  static constexpr bool is_random = true;

  static Type infer(const Args& args) {
    require(!args.size.empty(), {"it needs an axis"});
    detail::require_shape(args.sizes, {args.size.length()}, "sizes");
    return {DType::Float32, args.size};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) { return numbers(args, e.result_shape()); }

  /// The standard library's distributions differ between platforms, and samples decide the bytes of a file.
  static Tensor numbers(const Args& args, const Ints& shape) {
    std::mt19937 engine(static_cast<std::uint32_t>(args.seed));
    const auto uniform = [&] { return static_cast<double>(engine() >> 8U) * 0x1p-24; };
    Tensor result(DType::Float32, shape);
    for (Int i = 0; i < result.count(); ++i) {
      const double first = uniform(), angle = 2 * std::numbers::pi * uniform();
      result.set_real(i, args.is_normal ? std::sqrt(-2 * std::log(1 - first)) * std::cos(angle) : first);
    }
    return result;
  }
};

}  // namespace lowering
