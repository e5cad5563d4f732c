// What a user can say of a dynamic size.
#pragma once

#include <lowering/support/list.hpp>
#include <string>

namespace lowering {

/// Fixes a dynamic size at import, or gives it a largest value.
struct FixedDim {
  std::string input;  ///< its name, or its position among the inputs
  Int axis;
  Int size;
  bool is_bound = false;  ///< the size stays dynamic, and is at most that
};

}  // namespace lowering
