// ?
#pragma once

#include "../support.hpp"

namespace lowering {

/// The elements of `x` that are above zero.
inline Value positives(Example& g, Value x) {
  const Value mask = greater(g, x, 0);
  const Size count = Size::symbol("n", x.size(0).fixed(), {0, static_cast<double>(x.size(0).fixed())});
  g.make<DefineSize>({reduce<Sum>(g, cast(g, mask, DType::Int32), {0}, false), count});
  return gather(g, x, 0, g.make<Nonzero>({mask, count}));
}

}  // namespace lowering
