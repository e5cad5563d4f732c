#include <lowering/pt2/archive/npz.hpp>

#include "support.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lowering;
  return fuzz::attempt([&] {
    for (const NamedTensor& array : read_npz(fuzz::storage_of(data, size))) fuzz::read_some(array.data);
  });
}
