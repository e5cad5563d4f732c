#pragma once
#include "../support/ints.hpp"  // it has moved there
