// What a host includes to lower for ExecuTorch: the target, and the stock pipeline.
#pragma once

#include "../targets/executorch/target.hpp"
#include "stock.hpp"
