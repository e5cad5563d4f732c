#pragma once
#include "../support/list.hpp"  // it has moved there
