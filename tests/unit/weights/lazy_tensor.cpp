// Lazy views, against dense tensors.
#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Weights round to the nearest even integer within the symmetric range") {
  const Reals values{0.5, 1.5, -2.5, 6.6, -7.6, 200, -200};
  const LazyTensor weight(Tensor(DType::Float32, {7}, values).expanded({11, 7}));
  CHECK(weight.rounded(DType::Int8).load() == Tensor(DType::Int8, {7}, {0, 2, -2, 7, -8, 127, -127}).expanded({11, 7}));
  CHECK(weight.rounded(DType::Int4).load() == Tensor(DType::Int4, {7}, {0, 2, -2, 7, -7, 7, -7}).expanded({11, 7}));
}

Bytes streamed(const LazyTensor& tensor, Int block = detail::BlockReader::usual_block) {
  detail::Workspace workspace;
  detail::BlockReader reader = tensor.blocks(workspace, block);
  Bytes bytes;
  for (ByteSpan part = reader.next(); !part.empty(); part = reader.next()) bytes.append(part.data(), std::ssize(part));
  return bytes;
}

/// A lazy view, and the same steps done at once on a dense tensor.
struct Twins {
  Tensor dense;
  LazyTensor lazy = dense;

  void permute(const Ints& order) { *this = {dense.permuted(order), lazy.permuted(order)}; }
  void reshape(const Ints& shape) { *this = {dense.reshaped(shape), lazy.reshaped(shape)}; }
  void cast(DType dtype) { *this = {dense.cast(dtype), lazy.cast(dtype)}; }
  void expand(const Ints& shape) { *this = {dense.expanded(shape), lazy.expanded(shape)}; }

  void slice(Int axis, Int start, Int step) {
    const Ints sizes = dense.shape().with(axis, detail::ceil_quotient(dense.shape()[axis] - start, step));
    const Int stride = dense.strides()[axis];
    lazy = lazy.sliced(Ints::filled(dense.rank(), 0).with(axis, start), sizes,
                       Ints::filled(dense.rank(), 1).with(axis, step));
    dense = dense.strided(sizes, dense.strides().with(axis, stride * step), start * stride);
  }

  void scale(Int axis, Random& random) {
    const Tensor factors =
        random.tensor(DType::Float32, Ints::filled(dense.rank() - axis, 1).with(0, dense.shape()[axis]));
    const Tensor each = factors.expanded(dense.shape());
    for (Int i = 0; i < dense.count(); ++i) dense.set_real(i, dense.real(i) * each.real(i));
    lazy = lazy.scaled(factors);
  }

  void take_a_step(Random& random) {
    const Ints shape = dense.shape();
    const Int axis = random.between(0, dense.rank() - 1), step = random.between(1, 2);
    switch (random.between(0, 5)) {
      case 0: return permute(random.permutation(dense.rank()));
      case 1: return reshape(shape.picked(random.permutation(dense.rank())));
      case 2: return slice(axis, random.between(0, shape[axis] / 2), step);
      case 3: return expand(shape[axis] == 1 ? shape.with(axis, 3) : Ints{step} + shape);
      case 4: return dense.dtype() == DType::Float32 ? scale(axis, random) : void();
      default: return cast(is_float(dense.dtype()) ? DType::Float32 : DType::Int32);
    }
  }
};

TEST_CASE("Random lazy views stream the bytes of their dense twins, in blocks of any size") {
  const List<DType> dtypes{DType::Float32, DType::Float32, DType::Float16, DType::BFloat16, DType::Int8, DType::Int64};
  Random random(0);
  for (Int round = 0; round < 300; ++round) {
    Ints shape = iota(random.between(1, 4));
    for (Int& size : shape) size = random.between(1, 7);
    Twins twins{random.tensor(dtypes[round % dtypes.length()], shape, 100)};
    for (Int step = 0; step < 4; ++step) twins.take_a_step(random);
    if (round % 4 == 0) twins.cast(DType::Float16);
    CAPTURE(round);
    REQUIRE(twins.lazy.load() == twins.dense);
    REQUIRE((streamed(twins.lazy, random.between(1, 90)) == to_bytes(twins.dense)));
  }
}

TEST_CASE("A transpose of several blocks, with ragged edges, streams in order") {
  constexpr Int rows = 1027, columns = 517;  // past even the wide block that a transpose gets
  Bytes stored = Bytes::filled(rows * columns * 4, {});
  for (Int i = 0; i < rows * columns; ++i) detail::store(stored.data(), i, static_cast<std::int32_t>(i));
  const LazyTensor matrix(std::make_shared<MemoryStorage>(stored), DType::Int32, {rows, columns}, {columns, 1});
  const Bytes bytes = streamed(matrix.permuted({1, 0}));
  REQUIRE(bytes.size() == stored.size());
  Int misplaced = 0;
  for (Int i = 0; i < rows * columns; ++i)
    misplaced += Int{detail::load<std::int32_t>(bytes.data(), i) != i % rows * columns + i / rows};
  CHECK(misplaced == 0);
}

TEST_CASE("Int4 is packed low nibble first, and a view must lie within its storage") {
  const LazyTensor nibbles(Tensor(DType::Int4, {2, 2}, {1, -8, 7, -1}));
  CHECK((streamed(nibbles.permuted({1, 0})) == Bytes{std::byte{0x71}, std::byte{0xf8}}));
  const auto storage = std::make_shared<MemoryStorage>(Bytes::filled(24, {}));
  CHECK_NOTHROW(LazyTensor(storage, DType::Float32, {2, 3}, {3, 1}));
  CHECK_THROWS_WITH(LazyTensor(storage, DType::Float32, {2, 3}, {3, 1}, 1), says("cut short"));
}

TEST_CASE("A transposed matrix that is read in several parts comes out right") {
  for (const Ints& shape : {Ints{1300, 1301}, Ints{330, 5000}}) {  // with short gaps between the reads, and long ones
    Tensor values(DType::Int32, shape);
    std::iota(values.cells(), values.cells() + values.count(), 0);
    CHECK((LazyTensor(values).permuted({1, 0}).load() == values.permuted({1, 0})));
  }
}

TEST_CASE("A weight that is scaled twice by equal factors is the same view") {
  const LazyTensor weight = Tensor(DType::Float32, {2, 2}, {1, 2, 3, 4});
  const auto scaled = [&](double factor) { return weight.scaled(Tensor(DType::Float32, {2}, {3.0, factor})); };
  CHECK(scaled(0.5).same_view(scaled(0.5)));
  CHECK(!scaled(0.5).same_view(scaled(0.25)));
  CHECK(!scaled(0.0).same_view(scaled(-0.0)));
  CHECK(!scaled(0.5).same_view(weight));
}

}  // namespace
}  // namespace lowering
