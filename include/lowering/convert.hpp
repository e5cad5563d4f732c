#pragma once
#include "convert/convert.hpp"  // it has moved there
