#pragma once
#include "backends/options.hpp"  // it has moved there
