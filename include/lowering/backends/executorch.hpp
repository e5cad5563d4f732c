// What a host includes to lower for ExecuTorch: the target, and the stock pipeline.
#pragma once

#include <lowering/targets/executorch/target.hpp>

#include "stock.hpp"

namespace lowering {

LOWERING_BACKENDS(ExecuTorch)

}  // namespace lowering
