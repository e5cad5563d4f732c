// Lists, dictionaries, reflection, threads, and the kernels that convert weights.
#include <lowering/support/parallel.hpp>
#include <map>
#include <vector>

#include "support.hpp"

namespace lowering {
namespace {

/// Takes random steps on a List and on a std::vector. `item` makes the item for a number.
template <class Item>
void check_against_vector(Item (*item)(Int)) {
  Random random(0);
  List<Item> list;
  std::vector<Item> model;
  for (Int step = 0; step < 2000; ++step) {
    const Int kind = list.empty() ? 0 : random.between(0, 6);
    const Int place = list.empty() ? 0 : random.between(0, list.length() - 1);
    if (kind == 0) {
      list.push_back(item(step));
      model.push_back(item(step));
    } else if (kind == 1) {
      list.push_back(list[place]);
      model.push_back(*(model.begin() + place));
    } else if (kind == 2 && list.length() < 20) {
      list.append(list);
      const std::vector<Item> again = model;
      model.insert(model.end(), again.begin(), again.end());
    } else if (kind == 3) {
      list = list.dropping(place);
      model.erase(model.begin() + place);
    } else if (kind == 4) {
      const Item unwanted = list[place];
      list.erase_if([&](const Item& each) { return each == unwanted; });
      std::erase(model, unwanted);
    } else {
      List<Item> moved = std::move(list);
      list = moved.reversed();
      std::reverse(model.begin(), model.end());
    }
    REQUIRE(std::equal(list.begin(), list.end(), model.begin(), model.end()));
  }
}

TEST_CASE("A List holds what a vector would, inline or not") {
  check_against_vector<Int>([](Int number) { return number; });
  check_against_vector<Size>([](Int number) { return Size::symbol("n", 2) + number; });
  check_against_vector<std::string>([](Int number) { return std::string(20, 'x') + std::to_string(number); });
  CHECK(Ints{1, 2} < Ints{1, 2, 0});
  CHECK(Ints{1, 2, 9} < Ints{1, 3});
  CHECK_FALSE(Ints{1, 2} < Ints{1, 2});
}

TEST_CASE("A List refuses every index that is out of range") {
  Ints none;
  const Ints two{1, 2};
  CHECK_THROWS_AS(two[2], Error);
  CHECK_THROWS_AS(two.with(-1, 0), Error);
  CHECK_THROWS_AS(two.first(3), Error);
  CHECK_THROWS_AS(two.last(3), Error);
  CHECK_THROWS_AS(two.picked({0, 2}), Error);
  CHECK_THROWS_AS(none.back(), Error);
  CHECK_THROWS_AS(none.pop_back(), Error);
  CHECK_THROWS_AS(Ints::filled(-1, 0), Error);
  CHECK(two.from(2) == none);
}

TEST_CASE("A Dictionary holds what a map would, in the order of arrival") {
  Random random(0);
  detail::Dictionary<std::string, Int> table;
  std::map<std::string, Int> model;
  List<std::string> arrivals;
  for (Int step = 0; step < 3000; ++step) {
    const std::string key = std::to_string(random.between(0, 999));
    const bool is_new = !model.contains(key);
    REQUIRE(table.contains(key) != is_new);
    if (is_new) arrivals.push_back(key);
    if (step % 2 == 0) {
      REQUIRE(table.insert(key, step) == model.emplace(key, step).second);
    } else {
      REQUIRE((table[key] += step) == (model[key] += step));
    }
  }
  const auto copy = table;
  List<std::string> keys;
  for (const auto& [key, item] : copy) {
    keys.push_back(key);
    REQUIRE(*copy.find(key) == model.at(key));
  }
  CHECK(keys == arrivals);
}

TEST_CASE("A HashIndex tells apart items whose hashes are equal") {
  detail::HashIndex index;
  for (Int position = 0; position < 100; ++position) index.add(7, position);
  for (Int wanted = 0; wanted < 100; ++wanted)
    REQUIRE(index.find(7, [&](Int each) { return each == wanted; }) == wanted);
  CHECK(index.find(7, [](Int /*position*/) { return false; }) == detail::HashIndex::absent);
  CHECK(index.find(8, [](Int /*position*/) { return true; }) == detail::HashIndex::absent);
}

template <class Spacing, int variant>
struct Numbered2 {
  Value x1;
  Spacing spacing_2;
  std::optional<Int> dim0 = 5;
};

TEST_CASE("Fields have their names and types, whatever their struct is called") {
  Numbered2<Reals, 3> args{};
  const Fields fields = fields_of(args);
  REQUIRE(fields.length() == 3);
  CHECK(fields[0].name == "x1");
  CHECK(fields[1].name == "spacing_2");
  CHECK(fields[2].name == "dim0");
  CHECK(fields[1].as<Reals>() == &args.spacing_2);
  CHECK(fields[2].as<std::optional<Int>>() == &args.dim0);
  CHECK(fields[2].as<Int>() == nullptr);

  struct Local {
    bool only = false;
  } local;
  CHECK(fields_of(local)[0].name == "only");
}

TEST_CASE("A match that was not found cannot be read") {
  Graph graph;
  const AnyBuilder b(graph);
  const Value x = b.input("x", {2}), negated = b.make<Neg>({x});
  CHECK((*made_by<Neg>(negated))->self == x);
  CHECK_FALSE(made_by<Abs>(negated));  // though it has the same Args
  CHECK_THROWS_AS(*made_by<Abs>(negated), Error);
}

TEST_CASE("Parallel tasks run once each, and the lowest failure is the one reported") {
  Ints runs = Ints::of_length(100);
  detail::in_parallel(runs.length(), 3, [&](Int task, Int /*worker*/) { ++runs[task]; });
  CHECK(detail::all_are(runs, 1));
  const auto fail_late = [](Int task, Int /*worker*/) { require(task < 40, {"task ", task, " failed"}); };
  CHECK_THROWS_WITH(detail::in_parallel(100, 3, fail_late), says("task 40 failed"));
}

/// Random bit patterns, ties between integers, and ties between float16s.
Bytes awkward_floats(Int count, Random& random) {
  Bytes bytes = Bytes::of_length(count * 4);
  for (Int i = 0; i < count; ++i) {
    auto bits = static_cast<std::uint32_t>(random.between(0, 0xffffffff));
    if (i % 3 == 1) bits = std::bit_cast<std::uint32_t>(static_cast<float>(random.between(-300, 300)) / 2);
    if (i % 3 == 2) bits = static_cast<std::uint32_t>(random.between(0x33000, 0x48000) << 12);
    detail::store(bytes.data(), i, bits);
  }
  return bytes;
}

/// All that a set of kernels makes of some floats.
Bytes results_of(const detail::FloatKernels& kernels, Bytes floats) {
  const Int count = floats.length() / 4;
  Bytes results = Bytes::of_length(4 + 4 * count);
  detail::store(results.data(), 0, kernels.largest_magnitude(floats.data(), count));
  kernels.round_to_int8(floats.data(), count, 127, results.data() + 4);
  kernels.round_to_int8(floats.data(), count, 7, results.data() + 4 + count);
  kernels.round_to_float16(floats.data(), count, results.data() + 4 + 2 * count);
  kernels.scale(floats.data(), count, 0.3F);
  return results + floats;
}

TEST_CASE("The kernels chosen for this CPU give the bytes of the portable ones") {
  Random random(0);
  for (const Int count : iota(70) + Ints{30001}) {
    const Bytes floats = awkward_floats(count, random);
    REQUIRE((results_of(detail::fastest_kernels(), floats) == results_of(detail::portable::kernels, floats)));
  }
}

TEST_CASE("Weights round to the nearest even integer within the symmetric range") {
  const Reals values{0.5, 1.5, -2.5, 6.6, -7.6, 200, -200};
  const LazyTensor weight(Tensor(DType::Float32, {7}, values).expanded({11, 7}));
  CHECK(weight.rounded(DType::Int8).load() == Tensor(DType::Int8, {7}, {0, 2, -2, 7, -8, 127, -127}).expanded({11, 7}));
  CHECK(weight.rounded(DType::Int4).load() == Tensor(DType::Int4, {7}, {0, 2, -2, 7, -7, 7, -7}).expanded({11, 7}));
}

TEST_CASE("Every 16-bit float widens in a block as it does alone") {
  constexpr Int count = 1 << 16;
  Bytes halves = Bytes::of_length(count * 2), block = Bytes::of_length(count * 4), alone = block;
  for (Int i = 0; i < count; ++i) detail::store(halves.data(), i, static_cast<std::uint16_t>(i));
  for (const auto widen : {&detail::from_float16, &detail::from_bfloat16}) {
    detail::widen_to_float32(halves.data(), widen == &detail::from_float16 ? DType::Float16 : DType::BFloat16, count,
                             block.data());
    for (Int i = 0; i < count; ++i) detail::store(alone.data(), i, widen(static_cast<std::uint16_t>(i)));
    CHECK((block == alone));
  }
}

TEST_CASE("A graph refuses computed constants past the limit, but for tiny ones") {
  Graph graph;
  const AnyBuilder b(graph);
  graph.count_computed(limits::computed_bytes - 100);
  CHECK_THROWS_WITH(b.constant(Tensor(DType::Float32, {26})), says("past the limit"));
  CHECK(b.constant(Tensor(DType::Float32, {25})).size(0) == 25);
  CHECK(constant_number(b.scalar(3, DType::Float32)) == 3);
}

}  // namespace
}  // namespace lowering
