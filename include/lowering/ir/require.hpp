#pragma once
#include "../support/require.hpp"  // it has moved there
