// as_strided, which reads a tensor's memory through other strides.
#pragma once

#include "assembly.hpp"

namespace lowering::detail::aten {

struct AsStridedArgs {
  Value self;
  Shape size;
  Ints stride;
  std::optional<Int> storage_offset;
};

/// The result depends on how the operand lay in memory, which the archive records.
inline Value spell_as_strided(const AsStridedArgs& args, const Speller& b) {
  const Ints sizes = fixed(args.size);
  const Ints own_sizes = fixed(args.self.shape());
  const Placement own = b.placement();
  require(sizes.size() == args.stride.size() && own_sizes.size() == own.strides.size(), {"it needs a stride per axis"});
  const Int first = args.storage_offset.value_or(own.offset);
  if (first == own.offset && product(sizes) == product(own_sizes)) {
    const std::optional<Ints> viewed = view_strides(own_sizes, own.strides, sizes);
    if (viewed && viewed == view_strides(sizes, args.stride, sizes)) return reshape(b, args.self, args.size);
  }

  require_small_table(std::max(product(sizes), product(own_sizes)));
  for (const Int step : args.stride + own.strides + Ints{first, own.offset})
    require(step >= 0 && step < 1LL << 32, {"a stride is out of range"});
  Dictionary<Int, Int> element_at;
  Int element = 0;
  for (const Int address : strided_offsets(own_sizes, own.strides, own.offset)) element_at.insert(address, element++);
  Ints picks = strided_offsets(sizes, args.stride, first);
  for (Int& pick : picks) {
    require(element_at.contains(pick), {"it reads memory outside its operand"});
    pick = element_at[pick];
  }
  return reshape(b, gather(b, flatten(b, args.self), 0, picks), args.size);
}

struct AsStridedScatterArgs {
  Value self, src;
  Shape size;
  Ints stride;
  std::optional<Int> storage_offset;
};

template <class Deferred = void>
void add_strided(Registry& r) {
  r.add_view("as_strided", &spell_as_strided);
  r.add("as_strided_scatter", [](const AsStridedScatterArgs& args, const Speller& b) {
    const Value view = spell_as_strided({args.self, args.size, args.stride, args.storage_offset}, b);
    return scatter_into_view(b, args.self, view, args.src);
  });
}

}  // namespace lowering::detail::aten
