// as_strided, which reads a tensor's memory through other strides.
#pragma once

#include <lowering/pt2/import/strided_view.hpp>

#include "assembly.hpp"

namespace lowering::detail::aten {

struct AsStridedArgs {
  Value self;
  Shape size;
  Shape stride;
  std::optional<Size> storage_offset;
};

inline bool is_contiguous(const Shape& shape, const Shape& strides) {
  for (Int axis = 0; axis < shape.length(); ++axis) {
    if (shape[axis] != 1 && strides[axis] != element_count(shape.from(axis + 1))) return false;
  }
  return true;
}

/// The result depends on how the operand lay in memory, which the archive records.
inline Value spell_as_strided(const AsStridedArgs& args, const Speller& b) {
  const Placement own = b.placement();
  const Size offset = args.storage_offset.value_or(own.offset);
  require(args.size.size() == args.stride.size() && own.strides.length() == args.self.rank(),
          {"it needs a stride per axis"});
  const bool is_known = is_fixed(args.self.shape() + args.size + args.stride + own.strides + Shape{offset, own.offset});
  if (is_known || !is_contiguous(args.self.shape(), own.strides)) {
    return strided_view(b, args.self, {own.offset.fixed(), fixed(own.strides)}, fixed(args.size),
                        {offset.fixed(), fixed(args.stride)});
  }
  return checked_gather(b, flatten(b, args.self), 0, computed_offsets(b, args.size, args.stride, offset - own.offset));
}

struct CopyStridedArgs {
  Value a;
  NoEffect stride;  // of memory
};

struct AsStridedScatterArgs {
  Value self, src;
  Shape size;
  Shape stride;
  std::optional<Size> storage_offset;
};

template <class Deferred = void>
void add_strided(Registry& r) {
  r.add_view("as_strided", &spell_as_strided);
  r.add("prims::copy_strided", [](const CopyStridedArgs& args, const Speller&) { return args.a; });
  r.add("as_strided_scatter", [](const AsStridedScatterArgs& args, const Speller& b) {
    const Value view = spell_as_strided({args.self, args.size, args.stride, args.storage_offset}, b);
    return scatter_into_view(b, args.self, view, args.src);
  });
}

}  // namespace lowering::detail::aten
