// What a host includes to lower for Circle: the target, and the stock pipeline.
#pragma once

#include <lowering/targets/onert/target.hpp>

#include "stock.hpp"

namespace lowering {

LOWERING_BACKENDS(Circle)

}  // namespace lowering
