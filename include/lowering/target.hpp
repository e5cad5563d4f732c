#pragma once
#include "backends/target.hpp"  // it has moved there
