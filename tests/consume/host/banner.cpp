// A second translation unit, so that a definition in a header that lacks `inline` fails to link.
#include <lowering/all.hpp>
#include <ops/all.hpp>
#include <passes/all.hpp>

std::string host::banner() { return std::string(name) + " with lowering " + std::string(lowering::version); }
