#pragma once
#include "convert/inspect.hpp"  // it has moved there
