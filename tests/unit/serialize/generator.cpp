// Generated wire structs: they agree with their schema, with the code that flatc generates, and with themselves.
#include <wire_generated.h>

#include <boost/hana/at_key.hpp>
#include <boost/hana/concept/struct.hpp>
#include <lowering/serialize/wire_json.hpp>
#include <lowering/serialize/wire_reader.hpp>
#include <lowering/testing/wire_check.hpp>
#include <odd_wire.hpp>
#include <wire_wire.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

namespace trees = sample::schema;
namespace odds = odd::schema;

std::filesystem::path schema_called(const char* name) {
  return std::filesystem::path(LOWERING_SAMPLES) / "../tests/unit/serialize" / name;
}

trees::Tree full_tree() {
  return {.count = 0,
          .line = trees::Line{{{{1, 2.5}, {3, 4.5}}}, trees::Hue::Blue},
          .points = {{5, 6}, {7, 8}},
          .leaves = {{"\"oak\"", 2}},
          .words = {"a", ""},
          .flags = {true, false},
          .part = trees::Point{9, 10},
          .parts = {trees::Leaf{"ash"}, trees::Point{1, 2}},
          .samples = {{11, 12}}};
}

/// What flatc's own parser makes of JSON.
Bytes file_from_json(const char* schema, const std::string& json) {
  flatbuffers::Parser parser;
  parser.opts.lang_to_generate = flatbuffers::IDLOptions::kCpp;
  parser.opts.strict_json = true;
  const std::string path = schema_called(schema).string();
  std::string source;
  REQUIRE(flatbuffers::LoadFile(path.c_str(), false, &source));
  const bool is_read = parser.Parse(source.c_str(), nullptr, path.c_str()) && parser.Parse(json.c_str());
  INFO(parser.error_);
  REQUIRE(is_read);
  const auto* first = reinterpret_cast<const std::byte*>(parser.builder_.GetBufferPointer());
  return {first, first + parser.builder_.GetSize()};
}

TEST_CASE("generated structs pass the check against their schema") {
  CHECK_NOTHROW(testing::Schema(schema_called("wire.fbs")).check<trees::Tree>());
  CHECK_NOTHROW(testing::Schema(schema_called("odd.fbs")).check<odds::Wide>());
  CHECK_NOTHROW(testing::Schema(schema_called("odd.fbs")).check<odds::SmallWeight>("SmallWeight"));
}

TEST_CASE("a generated struct is a Hana Struct with the schema's names and defaults") {
  static_assert(boost::hana::Struct<odds::Wide>::value);
  const odds::Wide wide;
  CHECK(boost::hana::at_key(wide, boost::hana::string_c<'c', 'l', 'a', 's', 's'>) == odds::Choice::default_);
  CHECK((wide.t == 20 && wide.sorted_by_ && wide.least == INT64_MIN && wide.most == UINT64_MAX));
  CHECK((wide.endless == -infinity && wide.tenth == 0.1F));
  using other::place::schema::Flags;
  CHECK(other::place::schema::Entry{}.flags == Flags::Last);
  CHECK(static_cast<std::uint64_t>(Flags::First | Flags::Last) == 0x8000000000000001);
}

TEST_CASE("flatc's code reads what generated structs write") {
  const Bytes file = flatbuffer_of(full_tree(), nullptr);
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(file.data()), file.size());
  REQUIRE(sample::VerifyTreeBuffer(verifier));
  const sample::Tree& tree = *sample::GetTree(file.data());
  CHECK(tree.line()->hue() == sample::Hue_Blue);
  CHECK(tree.part_as_Point()->y() == 10);
  CHECK(tree.parts_type()->Get(0) == sample::Part_Leaf);
  CHECK(tree.samples()->Get(1) == 12);
}

TEST_CASE("a file is read back whole, and so is one that flatc's parser makes of our JSON") {
  const std::string json = wire::to_json(full_tree());
  CHECK_THAT(json, says(R"("hue": "Blue")") && says(R"("part_type": "Point")") && says(R"("samples": [11, 12])") &&
                       says(R"("weight": 0.1)") && says(R"("height": 7)"));
  for (const Bytes& file : {flatbuffer_of(full_tree(), nullptr), file_from_json("wire.fbs", json)}) {
    const auto tree = wire::read<trees::Tree>(file);
    CHECK(tree.part.get_if<trees::Point>()->y == 10);
    CHECK(tree.part.get_if<trees::Leaf>() == nullptr);
    CHECK(wire::to_json(tree) == json);
  }
}

TEST_CASE("ids, aliases, strings in unions and tables that hold themselves are written and read") {
  odds::Wide wide{.s = 19, .class_ = odds::Choice::NULL_, .entries = {{"a"}, {"b"}}};
  wide.link = {odds::Link{.held = std::string("deep")}, {odds::Link{}}, odds::Link{}};
  wide.shuffled = {.held = odds::Held::of<odds::HeldTag::Second>(odds::Empty{}), .first = 1, .last = 2};
  const std::string json = wire::to_json(wide);
  CHECK_THAT(json, says(R"("class": "NULL")") && says(R"("endless": "-inf")") && says(R"("held_type": "Second")"));
  for (const Bytes& file : {flatbuffer_of(wide, odds::Wide::file_identifier), file_from_json("odd.fbs", json)}) {
    const auto read = wire::read<odds::Wide>(file);
    CHECK(*read.link.value().next.get()->held.get_if<std::string>() == "deep");
    CHECK(wire::to_json(read) == json);
  }
  CHECK_THROWS_WITH(wire::read<odds::Wide>(flatbuffer_of(wide, "ELSE")), says("does not have the identifier"));
  wide.entries = wide.entries.reversed();
  CHECK_THROWS_WITH(flatbuffer_of(wide, nullptr), says("must be sorted by its key"));
}

TEST_CASE("a weight is read from inside the FlatBuffer, or is found behind it") {
  Blobs blobs;
  const Int blob = blobs.add(Tensor::of_integers(iota(200), DType::UInt8));
  const odds::Weight weight{{blob}, {blob}, {blob}};
  MemorySink inside, behind, refused;
  write_flatbuffer(weight, nullptr, blobs, inside);
  const auto held = wire::read<odds::Weight>(inside.bytes());
  CHECK(held.data.held.value().bytes[199] == std::byte{199});
  CHECK_THAT(wire::to_json(held, true), says(R"("data": "200 bytes")"));

  write_flatbuffer(weight, nullptr, blobs, behind, {.largest_flatbuffer = 100});
  const auto far = wire::read<odds::Weight>(behind.bytes());
  CHECK(far.size.as_read == 200);
  CHECK(behind.bytes()[static_cast<Int>(far.offset.as_read) + 199] == std::byte{199});
  CHECK_THROWS_WITH(flatbuffer_of(far, nullptr), says("has no blob"));
  CHECK_THROWS_WITH(write_flatbuffer(odds::SmallWeight{{blob}}, nullptr, blobs, refused, {.largest_flatbuffer = 100}),
                    says("its format has no field for where a weight lies"));
}

TEST_CASE("a file that is cut or changed anywhere is refused or read, and a refusal names the field") {
  const Bytes file = flatbuffer_of(full_tree(), nullptr);
  List<std::string> refusals;
  const auto attempt = [&](const Bytes& damaged) {
    try {
      wire::to_json(wire::read<trees::Tree>(damaged));
    } catch (const Error& error) {
      refusals.push_back(error.what());
    }
  };
  for (Int i = 0; i < file.length(); ++i) attempt(file.first(i));
  CHECK(refusals.length() > file.length() - 32);  // the end is padding
  for (Int i = 0; i < file.length(); ++i) {
    for (const int byte : {0, 3, 0x80, 0xff}) attempt(file.with(i, static_cast<std::byte>(byte)));
  }
  CHECK(refusals.contains("the file does not follow its schema, at leaves.name"));
  CHECK(refusals.contains("the file does not follow its schema, at part"));
}

}  // namespace
}  // namespace lowering
