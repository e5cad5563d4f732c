#include <lowering/formats/executorch/segments.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("A weight's key changes with its bytes and its use, and with nothing else") {
  const auto key_of = [](double element, std::uint64_t use) {
    Blobs blobs;
    return detail::executorch::Segments(blobs).key_of(Tensor(DType::Float32, {2}, {1, element}), use);
  };
  CHECK(key_of(2, 0) == key_of(2, 0));
  CHECK(key_of(2, 0) != key_of(3, 0));
  CHECK(key_of(2, 0) != key_of(2, 1));
}

}  // namespace
}  // namespace lowering
