#pragma once
#include "convert/verify.hpp"  // it has moved there
