// Each part of lowering::compiled that is slow to compile has a file of its own, so that they build side by side.
#include <lowering/backends/targets.hpp>
#include <lowering/compiled.hpp>

lowering::List<lowering::Target> lowering::compiled::targets() { return stock_targets(); }
