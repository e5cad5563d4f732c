// The spellings of PyTorch's operators.
#include <lowering/pt2/aten/all.hpp>
#include <lowering/pt2/import.hpp>
#include <lowering/pt2/registry-inl.hpp>

namespace lowering {

template Registry aten_registry<void>();

}  // namespace lowering
