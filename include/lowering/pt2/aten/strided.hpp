// as_strided, which reads a tensor's memory through other strides.
#pragma once

#include <lowering/pt2/import/strided_view.hpp>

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
  const Placement own = b.placement();
  return strided_view(b, args.self, own, fixed(args.size), {args.storage_offset.value_or(own.offset), args.stride});
}

struct CopyStridedArgs {
  Value a;
  NoEffect stride;  // of memory
};

struct AsStridedScatterArgs {
  Value self, src;
  Shape size;
  Ints stride;
  std::optional<Int> storage_offset;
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
