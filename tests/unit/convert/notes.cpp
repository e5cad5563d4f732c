#include <lowering/convert/notes.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("notes come with warnings first, and in brief with one line for each group") {
  const List<std::string> notes{"remark: idle",     "left in float: a", "single",
                                "left in float: b", "warning: x",       "warning: y"};
  CHECK(in_order_of_need(notes) == notes.picked({4, 5, 2, 1, 3, 0}));
  CHECK(in_brief(notes) ==
        List<std::string>{"warning: x", "warning: y", "single", "left in float: a; and 1 more, which --verbose lists"});
}

}  // namespace
}  // namespace lowering
