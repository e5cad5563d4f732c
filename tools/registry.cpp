#include <lowering/pt2/aten/all.hpp>

#include "stock.hpp"

lowering::Registry lowering::tool::registry() { return aten_registry(); }
