// Sizes, lazy constants, the builder, the printer and the verifier.
#include <lowering/pt2/import/size_parser.hpp>

#include "support.hpp"

namespace lowering {
namespace {

TEST_CASE("Equal sizes compare equal, however they were spelled") {
  const Size n = Size::symbol("n", 6), m = Size::symbol("m", 6);
  CHECK((n + 1) * (n - 1) == n * n - 1);
  CHECK(floor_div(n * m * 4, m * 2) == n * 2);
  CHECK(floor_div(n * 4 + 3, 2) == n * 2 + 1);
  CHECK((n + m - n - m).is_fixed());
  CHECK(n != m);
  CHECK(to_string(m * 2 + n * m - 3) == "2*m+m*n-3");
}

TEST_CASE("Sizes use the ranges of their symbols") {
  const Size n = Size::symbol("n", 6, {2, 10});
  CHECK(min(n, 10) == n);
  CHECK(max(n, 10) == 10);
  CHECK(never_above(2, n));
  CHECK_FALSE(never_above(3, n));
  CHECK((n * -2 + 1).range() == Range{-19, -3});
}

TEST_CASE("Sizes refuse what they cannot say") {
  CHECK_THROWS_WITH(Size::symbol("n", 6).fixed(), says("n is dynamic") && says("--dim"));
  CHECK_THROWS_WITH(Size::symbol("n", 6).evaluate(Bindings{}), says("no input gives the size n"));
  CHECK_THROWS_WITH(Size(Int{1} << 40) * (Int{1} << 40), says("overflows"));
  CHECK_THROWS_WITH(floor_div(Size(1), Size(0)), says("division by zero"));
}

TEST_CASE("Random sizes evaluate as the same arithmetic on numbers does") {
  Random random(0);
  for (Int round = 0; round < 200; ++round) {
    Ints numbers{random.between(1, 9), random.between(1, 9), random.between(-5, 5)};
    Shape sizes{Size::symbol("n", 4, {1, 9}), Size::symbol("m", 4, {1, 9}), numbers[2]};
    for (Int step = 0; step < 5; ++step) {
      const Int i = random.between(0, step + 2), j = random.between(0, step + 2), divisor = random.between(1, 4);
      const Size a = sizes[i], b = sizes[j];
      const Int x = numbers[i], y = numbers[j], kind = random.between(0, 5);
      const auto quotient = static_cast<Int>(std::floor(static_cast<double>(x) / static_cast<double>(divisor)));
      sizes.push_back(Shape{a + b, a - b, a * sizes[j % 3], floor_div(a, divisor), min(a, b), max(a, b)}[kind]);
      numbers.push_back(Ints{x + y, x - y, x * numbers[j % 3], quotient, std::min(x, y), std::max(x, y)}[kind]);
      CAPTURE(round, to_string(sizes.back()));
      REQUIRE(sizes.back().evaluate({{"n", numbers[0]}, {"m", numbers[1]}}) == numbers.back());
      REQUIRE(sizes.back().range().low <= static_cast<double>(numbers.back()));
      REQUIRE(sizes.back().range().high >= static_cast<double>(numbers.back()));
    }
  }
}

Size parsed_size(const std::string& text) {
  return detail::SizeParser::parse(text, [](const std::string& name) { return Size::symbol(name, 7); });
}

TEST_CASE("The size parser reads SymPy's text") {
  const std::string s0 = "Symbol('s0', positive=True, integer=True)";
  const Size size = Size::symbol("s0", 7);
  CHECK(parsed_size("Add(" + s0 + ", Integer(-2))") == size - 2);
  CHECK(parsed_size("Mul(Integer(3), Pow(" + s0 + ", Integer(2)), " + s0 + ")") == size * size * size * 3);
  CHECK(parsed_size("FloorDiv(" + s0 + ", Integer(2))").evaluate({{"s0", 9}}) == 4);
  CHECK(parsed_size("Mod(" + s0 + ", Integer(4))").evaluate({{"s0", 11}}) == 3);
  CHECK(parsed_size("Max(Integer(1), " + s0 + ")") == size);
}

TEST_CASE("The size parser refuses everything else") {
  for (const char* text :
       {"", "Add(Integer(1)", "Add(Integer(1))", "Integer(1) x", "Integer(1.5)", "Symbol(s0)",
        "Sin(Integer(1), Integer(1))", "Pow(Integer(2), Integer(-1))", "Integer(99999999999999999999)"}) {
    CAPTURE(text);
    CHECK_THROWS_WITH(parsed_size(text), says("cannot read the size"));
  }
  std::string deep;
  for (Int i = 0; i <= limits::nesting; ++i) deep += "Integer(";
  CHECK_THROWS_WITH(parsed_size(deep), says("nested past the limit"));
}

TEST_CASE("Every float16 survives a round trip, and ties round to even") {
  Int changed = 0;
  for (Int bits = 0; bits < 1 << 16; ++bits) {
    const float number = detail::from_float16(static_cast<std::uint16_t>(bits));
    changed += Int{!std::isnan(number) && detail::to_float16(number) != bits};
  }
  CHECK(changed == 0);
  CHECK(Tensor(DType::Float16, {4}, {2049, 2051, 65520, 0x1p-24}).reals() == Reals{2048, 2052, infinity, 0x1p-24});
  CHECK(Tensor(DType::BFloat16, {2}, {257, 259}).reals() == Reals{256, 260});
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

TEST_CASE("A graph prints as one line for each node") {
  Graph graph;
  const AnyBuilder b(graph);
  const Value x = b.input("x", {Size::symbol("n", 2), 4});
  b.output(b.make_all<TopK>({clamp(b, mul(b, x, 0.5), {0, 6}), 2})[1], "best");
  CHECK(to_string(graph) == R"(graph(%x: float32[n, 4]) {
  %1: float32[] = Constant(data=float32[]{0.5})
  %2: float32[n, 4] = Mul(self=%x, other=%1)
  %3: float32[n, 4] = Clamp(self=%2, bounds=0..6)
  %4.0: float32[n, 2], %4.1: int32[n, 2] = TopK(self=%3, k=2)
  return best=%4.1
})");
  CHECK(to_string(clone(graph)) == to_string(graph));
}

TEST_CASE("The builder refuses a node that makes no sense, and names the op") {
  Example g, other;
  const Value x = g.input({2, 3});
  CHECK_THROWS_WITH(add(g, x, g.input({2})), says("Add: ") && says("do not broadcast"));
  CHECK_THROWS_WITH(add(g, x, g.input({3}, DType::Int32)), says("one dtype"));
  CHECK_THROWS_WITH(g.make<Add>({x, {}}), says("'other' is missing"));
  CHECK_THROWS_WITH(add(g, x, other.input({3})), says("not of this graph"));
  CHECK_THROWS_WITH(g.make<Permute>({x, {0}}), says("not a permutation"));
}

TEST_CASE("The verifier finds cycles, stale types and missing scales") {
  Graph graph;
  const AnyBuilder b(graph);
  const Value x = b.input("x", {2, 3});
  const Value sine = b.make<Sin>({x});
  b.output(sine);
  CHECK_NOTHROW(verify(graph));
  SECTION("a cycle") {
    graph.replace(x, sine);
    CHECK_THROWS_WITH(verify(graph), says("Sin") && says("part of a cycle"));
  }
  SECTION("a stale type") {
    graph.replace(x, b.input("y", {4}));
    CHECK_THROWS_WITH(verify(graph), says("its type should be float32[4]"));
  }
  SECTION("too few scales") {
    b.output(b.make<Cos>({x}, share({DType::Int8, {1, 2}, {0, 0}, 1})));
    CHECK_THROWS_WITH(verify(graph), says("needs 3 scales"));
  }
}

}  // namespace
}  // namespace lowering
