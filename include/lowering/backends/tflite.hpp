// What a host includes to lower for TFLite: the target, and the stock pipeline.
#pragma once

#include <lowering/targets/litert/target.hpp>

#include "stock.hpp"

namespace lowering {

LOWERING_BACKENDS(TfLite)

}  // namespace lowering
