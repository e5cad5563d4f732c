#pragma once
#include "import/symbols.hpp"  // it has moved there
