#pragma once
#include "../support/error.hpp"  // it has moved there
