// lowering::main().
#include <lowering/command/main-inl.hpp>
