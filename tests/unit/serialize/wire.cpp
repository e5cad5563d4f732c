// Wire structs: what is written, as the code that flatc generates reads it, and their check against a schema.
#include <wire_generated.h>

#include <lowering/serialize/wire_json.hpp>
#include <lowering/serialize/wire_reader.hpp>
#include <lowering/testing/wire_check.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

struct PointStruct {
  static constexpr bool is_struct = true;
  std::int8_t x;
  double y;
};

struct alignas(16) LineStruct {
  static constexpr bool is_struct = true;
  std::array<PointStruct, 2> ends;
  sample::Hue hue;
};

struct LeafTable {
  std::string name;
  float weight = 0.1F;
};

struct TreeTable {
  wire::Unused<> old = {};
  std::optional<std::int32_t> count = {};
  std::int32_t height = 7;
  std::optional<LineStruct> line = {};
  List<PointStruct> points = {};
  List<LeafTable> leaves = {};
  std::vector<std::string> words = {};
  List<bool> flags = {};
  wire::Union part = {};
  List<wire::Union> parts = {};
  wire::Aligned<32, std::int16_t> samples = {};
};

const testing::Schema& tree_schema() {
  static const testing::Schema schema(std::filesystem::path(LOWERING_SAMPLES) / "../tests/unit/serialize/wire.fbs");
  return schema;
}

Bytes file_of(const TreeTable& tree) { return wire::Writer(Blobs(), false).finish(tree, nullptr); }

const sample::Tree& tree_in(const Bytes& file) {
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(file.data()), file.size());
  REQUIRE(sample::VerifyTreeBuffer(verifier));
  return *sample::GetTree(file.data());
}

TEST_CASE("Each kind of field is written as FlatBuffers reads it") {
  const Bytes file = file_of({.count = 0,
                              .height = 0,
                              .line = LineStruct{{{{1, 2.5}, {3, 4.5}}}, sample::Hue_Blue},
                              .points = {{5, 6}, {7, 8}},
                              .leaves = {{""}, {"oak", 2}},
                              .words = {"a", ""},
                              .flags = {true, false},
                              .part = {sample::Part_Point, PointStruct{9, 10}},
                              .parts = {{sample::Part_Leaf, LeafTable{"ash"}}, {sample::Part_Point, PointStruct{1, 2}}},
                              .samples = {{11, 12}}});
  const sample::Tree& tree = tree_in(file);
  CHECK(tree.count().value_or(-1) == 0);
  CHECK(tree.height() == 0);
  CHECK(tree.line()->ends()->Get(1)->y() == 4.5);
  CHECK(tree.line()->hue() == sample::Hue_Blue);
  CHECK(tree.points()->Get(1)->x() == 7);
  CHECK(tree.leaves()->Get(0)->name()->str().empty());
  CHECK(tree.leaves()->Get(1)->weight() == 2);
  CHECK(tree.words()->Get(0)->str() == "a");
  CHECK(tree.flags()->Get(0) == 1);
  CHECK(tree.part_as_Point()->y() == 10);
  CHECK(tree.parts_type()->Get(1) == sample::Part_Point);
  CHECK(tree.parts()->GetAs<sample::Leaf>(0)->name()->str() == "ash");
  CHECK(tree.samples()->Get(1) == 12);
  CHECK((reinterpret_cast<const std::byte*>(tree.samples()->data()) - file.data()) % 32 == 0);
}

TEST_CASE("Only an optional without a value is absent") {
  const Bytes file = file_of({});
  const sample::Tree& tree = tree_in(file);
  CHECK_FALSE(tree.count().has_value());
  CHECK(tree.line() == nullptr);
  CHECK(tree.leaves()->size() == 0);
  CHECK(tree.height() == 7);
  tree_schema().verify(file);
  CHECK_THROWS_WITH(tree_schema().verify(file.first(file.length() / 2)), says("does not follow its schema"));
}

template <class Name, class Weight, int usual = 1>
struct OtherLeaf {
  Name name;
  Weight weight = Weight(usual) / 10;
};

struct PointTable {
  std::int8_t x;
  double y;
};

struct SwappedLeaf {
  float weight;
  std::string name;
};

struct LongLeaf {
  wire::Unused<2> known;
  float more;
};

struct ShortTree {
  wire::Unused<> old;
  std::int32_t count = 0;
};

TEST_CASE("The kit finds where wire structs disagree with their schema") {
  const testing::Schema& schema = tree_schema();
  schema.check<TreeTable>();
  schema.check<OtherLeaf<std::string, float>>("Leaf");
  CHECK_THROWS_WITH(schema.check<PointTable>("Point"), says("add `static constexpr bool is_struct = true`"));
  CHECK_THROWS_WITH((schema.check<OtherLeaf<std::string, float, 2>>("Leaf")), says("'weight' has the default 0.1"));
  CHECK_THROWS_WITH((schema.check<OtherLeaf<std::string, double>>("Leaf")), says("is Float, but 'weight' is Double"));
  CHECK_THROWS_WITH((schema.check<OtherLeaf<std::optional<std::string>, float>>("Leaf")), says("must not be optional"));
  CHECK_THROWS_WITH(schema.check<SwappedLeaf>("Leaf"), says("put the fields in the schema's order"));
  CHECK_THROWS_WITH(schema.check<LongLeaf>("Leaf"), says("no slot for 'more'"));
  CHECK_THROWS_WITH(schema.check<ShortTree>(), says("make it a std::optional") && says("'leaves' is required"));
  CHECK_THROWS_WITH(schema.check<LeafTable>("Root"), says("the schema has no Root"));
}

enum class SwappedHue : std::int8_t { Blue, Red };
enum PrefixedHue : std::int8_t { kBlue, HUE_RED };
enum class LongHue : std::int8_t { RED, BLUE, Green };

template <class Hue>
struct alignas(16) LineOf {
  static constexpr bool is_struct = true;
  std::array<PointStruct, 2> ends;
  Hue hue;
};

struct MistaggedLeaf {
  static constexpr int tag = sample::Part_Point;
  std::string name;
  float weight = 0.1F;
};

struct Foliage {
  std::string name;
};

template <int leaf, int point>
struct TypedTree {
  wire::Unused<5> before;
  List<LeafTable> leaves;
  wire::After<2, wire::OneOf<wire::Case<leaf, LeafTable>, wire::Case<point, PointStruct>>> part;
};

TEST_CASE("The kit finds a wrong value of an enum, and a wrong tag") {
  const testing::Schema& schema = tree_schema();
  CHECK_THROWS_WITH(schema.check<LineOf<SwappedHue>>("Line"), says("'hue' has Blue = 1, but Blue is 0"));
  CHECK_THROWS_WITH(schema.check<LineOf<PrefixedHue>>("Line"), says("has Blue = 1, but kBlue is 0"));
  CHECK_THROWS_WITH(schema.check<LineOf<LongHue>>("Line"), says("has no value 2, which Green is"));
  CHECK_THROWS_WITH(schema.check<MistaggedLeaf>("Leaf"), says("has the tag 2, which stands for Point"));
  schema.check<TypedTree<1, 2>>();
  CHECK_THROWS_WITH((schema.check<TypedTree<2, 1>>()), says("has Point for the tag 2, not LeafTable"));
  CHECK_THROWS_WITH((schema.check<TypedTree<1, 3>>()), says("has no member with the tag 3"));

  schema.check_tags(TreeTable{.part = {1, LeafTable{}}, .parts = {{2, PointStruct{}}}});
  CHECK_THROWS_WITH(schema.check_tags(TreeTable{.parts = {{2, LeafTable{}}}}), says("which stands for Point"));
  CHECK_THROWS_WITH(schema.check_tags(TreeTable{.part = {9, LeafTable{}}}), says("no union of the schema has"));
  CHECK_THROWS_WITH(schema.check_tags(TreeTable{.part = {1, Foliage{}}}), says("check it by that name first"));
  schema.check<Foliage>("Leaf");
  schema.check_tags(TreeTable{.part = {1, Foliage{}}});
}

TEST_CASE("Structs that are written by hand are read and printed too") {
  const TypedTree<1, 2> tree{{}, {{"elm"}}, {PointStruct{3, 4}}};
  const auto read = wire::read<TypedTree<1, 2>>(flatbuffer_of(tree, nullptr));
  CHECK(read.leaves[0].name == "elm");
  CHECK(read.part.field.get_if<PointStruct>()->y == 4);
  CHECK_THAT(wire::to_json(LineOf<LongHue>{{}, LongHue::BLUE}), says(R"("hue": "BLUE")"));
}

}  // namespace
}  // namespace lowering
