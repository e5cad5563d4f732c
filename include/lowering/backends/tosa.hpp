// What a host includes to lower for TOSA: the target, and the stock pipeline.
#pragma once

#include <lowering/targets/tosa/target.hpp>

#include "stock.hpp"

namespace lowering {

LOWERING_BACKENDS(Tosa)

}  // namespace lowering
