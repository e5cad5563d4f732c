// The build reads the version from here.
#pragma once

#include <string_view>

namespace lowering {

inline constexpr std::string_view version = "0.1.0";  ///< of the library and the command

}  // namespace lowering
