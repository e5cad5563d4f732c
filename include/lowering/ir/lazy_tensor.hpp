#pragma once
#include "../weights/lazy_tensor.hpp"  // it has moved there
