#include <lowering/weights/joined.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("joined constants read as their parts do, across the seams and through a cast") {
  const LazyTensor first = Tensor(DType::BFloat16, {3}, {1, 2, 3}), second = Tensor(DType::BFloat16, {1, 2}, {4, 5});
  const LazyTensor all = detail::joined({first.cast(DType::Float32), second.cast(DType::Float32)}).value_or(first);
  CHECK(all.load() == Tensor(DType::Float32, {5}, {1, 2, 3, 4, 5}));
  CHECK(all.sliced({2}, {2}, {1}).load().reals() == Reals{3, 4});
}

TEST_CASE("a part that is permuted, scaled, cut, repeated or of another dtype is not joined") {
  const LazyTensor plain = Tensor(DType::Float32, {2}, {1, 2}), matrix = Tensor(DType::Float32, {2, 2}, {1, 2, 3, 4});
  const List<LazyTensor> others{matrix.permuted({1, 0}), matrix.scaled(Tensor::of_scalar(2, DType::Float32)),
                                matrix.sliced({0, 0}, {1, 2}, {1, 1}), plain, matrix.cast(DType::Float16)};
  for (const LazyTensor& other : others) CHECK(!detail::joined({plain, other}));
}

}  // namespace
}  // namespace lowering
