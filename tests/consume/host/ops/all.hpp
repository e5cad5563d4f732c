// Has the path of one of the library's headers, and must be the one that the host finds.
#pragma once

#include <string>

namespace host {

std::string banner();

}  // namespace host
