// The whole library, but for the kit for testing passes, which is <lowering/testing.hpp>.
#pragma once

#include "convert/convert.hpp"
#include "convert/inspect.hpp"
#include "ir/verify.hpp"
#include "version.hpp"
