// The reader of symbolic sizes. What it makes must also evaluate to its own hint.
#include <lowering/pt2/import/size_expression.hpp>

#include "support.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lowering;
  Bindings example;
  const auto symbol = [&](const std::string& name) {
    const Int hint = example[name] = 2 + std::ssize(name) % 7;
    return Size::symbol(name, hint, {1, name.ends_with('0') ? 64 : infinity});
  };
  return fuzz::attempt([&] {
    const Size parsed = detail::SizeExpression::size_of({reinterpret_cast<const char*>(data), size}, symbol);
    parsed.range();
    if (parsed.evaluate(example) != parsed.in_example()) std::abort();
  });
}
