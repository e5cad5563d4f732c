#include <lowering/pt2/archive/pickle.hpp>

#include "support.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lowering;
  const auto open = [](const std::string& /*key*/) { return std::make_shared<MemoryStorage>(Bytes::of_length(4096)); };
  return fuzz::attempt([&] {
    for (const auto& [name, tensor] : detail::Unpickler(std::as_bytes(std::span(data, size)), open).read())
      fuzz::read_some(tensor);
  });
}
