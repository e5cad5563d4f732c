#pragma once
#include "archive/npz.hpp"  // it has moved there
