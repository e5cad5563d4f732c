// Pickled tensors, which are read as data.
#include <lowering/pt2/archive/pickle.hpp>

#include "zips.hpp"

namespace lowering {
namespace {

std::string pickled_text(const std::string& words) { return "X" + little_endian(words.size(), 4) + words; }

std::string pickled_pair(char first, char second) { return {'K', first, 'K', second, '\x86'}; }

/// {"w": a 2 by 2 view of bytes}
std::string pickled_view(char offset, const std::string& strides) {
  const std::string storage = "(" + pickled_text("storage") + "ctorch\nByteStorage\n" + pickled_text("0") + "tQ";
  const std::string arguments = "(" + storage + "K" + offset + pickled_pair(2, 2) + strides + "t";
  return "}" + pickled_text("w") + "ctorch._utils\n_rebuild_tensor_v2\n" + arguments + "Rs.";
}

detail::NamedTensors unpickled(const std::string& program) {
  const auto open = [](const std::string& /*key*/) { return storage_of("\1\2\3\4\5"); };
  return detail::Unpickler(std::as_bytes(std::span(program)), open).read();
}

TEST_CASE("A pickled tensor is a view with its offset and strides") {
  CHECK(unpickled(pickled_view(1, pickled_pair(1, 2)))["w"].load() == Tensor(DType::UInt8, {2, 2}, {2, 4, 3, 5}));
  CHECK_THROWS_WITH(unpickled(pickled_view(2, pickled_pair(1, 2))), says("cut short"));
}

TEST_CASE("A pickle that calls anything else, or ends early, is refused") {
  CHECK_THROWS_WITH(unpickled("cmylib\nLayer\n)R."), says("mylib.Layer") && says("nothing is ever run"));
  CHECK_THROWS_WITH(unpickled("K\1."), says("not a dictionary"));
  const std::string whole = pickled_view(1, pickled_pair(1, 2));
  for (std::size_t length = 0; length < whole.size(); ++length)
    CHECK_THROWS_AS(unpickled(whole.substr(0, length)), Error);
}

}  // namespace
}  // namespace lowering
