#pragma once
#include "../support/limits.hpp"  // it has moved there
