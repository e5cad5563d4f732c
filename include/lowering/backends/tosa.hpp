// What a host includes to lower for TOSA: the target, and the stock pipeline.
#pragma once

#include "../targets/tosa/target.hpp"
#include "stock.hpp"
