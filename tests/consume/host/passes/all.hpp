// Has the path of one of the library's headers, and must not be the one that the library finds.
#pragma once

namespace host {

inline constexpr const char* name = "host";

}  // namespace host
