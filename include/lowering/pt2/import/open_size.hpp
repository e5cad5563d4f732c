// PyTorch records a new symbol for a size that depends on the data. Until the operator's spelling has said what that
// size is, it is open: it has a name that no other symbol can have.
#pragma once

#include <lowering/types/type.hpp>

namespace lowering::detail {

inline Size open_size(const Size& symbol) { return Size::symbol("?" + to_string(symbol), 2, {0, symbol.range().high}); }

inline bool is_open(const Size& size) {
  const List<std::string> names = symbols_of(size);
  return std::any_of(names.begin(), names.end(), [](const std::string& name) { return name.starts_with('?'); });
}

/// PyTorch's name for it.
inline std::string name_of_open(const Size& size) { return to_string(size).substr(1); }

}  // namespace lowering::detail
