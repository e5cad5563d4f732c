// The zip reader, and how an archive finds its documents and weights in one.
#include <lowering/pt2/archive/archive.hpp>

#include "support.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lowering;
  const SharedStorage file = fuzz::storage_of(data, size);
  fuzz::attempt([&] {
    detail::Zip zip(file);
    for (const std::string& name : zip.names()) fuzz::attempt([&] { zip.open(name)->read(0, zip.open(name)->size()); });
  });
  return fuzz::attempt([&] { fuzz::read_some(detail::Archive(file).weight("w")); });
}
