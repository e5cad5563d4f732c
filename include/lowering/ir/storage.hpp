#pragma once
#include "../weights/elements.hpp"  // it has moved there
