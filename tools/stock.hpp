// The two parts of the library that are slow to compile. Each has a file of its own, so that they build side by side.
#pragma once

#include <lowering/backends/target.hpp>
#include <lowering/pt2/registry.hpp>

namespace lowering::tool {

List<Target> targets();
Registry registry();

}  // namespace lowering::tool
