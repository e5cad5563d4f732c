#include <lowering/backends/targets.hpp>

#include "stock.hpp"

lowering::List<lowering::Target> lowering::tool::targets() { return stock_targets(); }
