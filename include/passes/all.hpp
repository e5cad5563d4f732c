// Every pass that any target may need. Those for one device are in its folder below lowering/targets.
#pragma once

// First, so that the compiler's messages name these by a short path.
#include "../ops/forms.hpp"
#include "common.hpp"

// The folders.
#include "cleanup/all.hpp"
#include "decompose/all.hpp"
#include "fuse/all.hpp"
#include "layout/all.hpp"
#include "legalize/all.hpp"
#include "quantize/all.hpp"

// These rest on those above.
#include "ends/all.hpp"
#include "half/all.hpp"
