// What a host includes to lower for Circle: the target, and the stock pipeline.
#pragma once

#include "../targets/onert/target.hpp"
#include "stock.hpp"
