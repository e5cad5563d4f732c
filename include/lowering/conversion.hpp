#pragma once
#include "convert/conversion.hpp"  // it has moved there
