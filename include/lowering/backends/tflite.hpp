// What a host includes to lower for TFLite: the target, and the stock pipeline.
#pragma once

#include "../targets/litert/target.hpp"
#include "stock.hpp"
