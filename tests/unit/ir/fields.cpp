// The fields of Args structs.
#include "../support.hpp"

namespace lowering {
namespace {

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

}  // namespace
}  // namespace lowering
