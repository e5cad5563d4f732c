// The whole library, but for the kit for testing passes, which is <lowering/testing.hpp>.
#pragma once

#include "convert.hpp"
#include "inspect.hpp"
#include "ir/verify.hpp"
#include "version.hpp"
