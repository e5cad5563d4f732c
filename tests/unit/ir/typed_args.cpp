// A host's own arguments: enums, ints, and an axis under any name.
#include <lowering/ir/typed_args.hpp>
#include <passes/cleanup/merge_common_subexpressions.hpp>
#include <passes/cleanup/simplify_movement.hpp>
#include <passes/layout/choose_layouts.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

enum class Direction : std::int8_t { Backward = -1, Forward = 1 };

struct RotateArgs {
  Value self;
  int along = 0;
  Direction direction = Direction::Forward;
};

struct Rotate {
  using Args = RotateArgs;
  static constexpr Layout layout = Layout::HasAxes;
  static constexpr auto axis_field = &Args::along;

  static Type infer(const Args& args) { return args.self.type(); }

  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.self];
    Tensor y = e.result();
    const detail::Lanes lanes(x.shape(), args.along);
    const Int shift = lanes.length + static_cast<Int>(args.direction);
    for (Int lane = 0; lane < lanes.count(); ++lane) {
      for (Int i = 0; i < lanes.length; ++i)
        y.set_real(lanes.at(lane, (i + shift) % lanes.length), x.real(lanes.at(lane, i)));
    }
    return y;
  }
};

TEST_CASE("An enum or an int is parsed, printed and compared") {
  const Example g = Example::of_text<Rotate>(R"(graph(%x: float32[3, 3]) {
    %a = Rotate(self=%x, along=1, direction=-1)
    %b = Rotate(self=%x, along=1, direction=-1)
    %c = Rotate(self=%x, along=1)
    %d = Rotate(self=%x, direction=-1)
    return %a, %b, %c, %d
  })");
  CHECK_THAT(to_string(g.graph()), says("along=1, direction=-1"));
  g.run(MergeCommonSubexpressions{}).has<Rotate>(3);
  CHECK_THROWS_WITH(Example::of_text<Rotate>("graph(%x: float32[3]) { %y = Rotate(self=%x, direction=300) return %y }"),
                    says("300 does not fit"));
}

TEST_CASE("The axis that an op declares follows a permutation") {
  Example g;
  const Value turned = permute(g, g.input({3, 3, 3}), {1, 2, 0});
  g.output(permute(g, g.make<Rotate>({turned, 0}), {2, 0, 1}));
  CHECK(g.run(ChooseLayouts{} | SimplifyMovement{}).lacks<Permute>().only<Rotate>()->along == 1);
}

TEST_CASE("The arguments of one of several ops are read and edited by their types") {
  Example g;
  const Node& softmax = g.make<Softmax>({g.input({2, 3}), 1}).node();
  Ints seen;
  visit_args<Set<CumSum, Softmax>>(softmax, [&](const auto& args) { seen.push_back(args.dim); });
  visit_args<CumSum>(softmax, [&](const auto& args) { seen.push_back(args.dim); });
  CHECK(seen == Ints{1});
  const std::any edited = edited_args<CumSum, Softmax>(softmax, [](auto& args) { args.dim = 0; });
  CHECK(std::any_cast<Softmax::Args>(edited).dim == 0);
}

}  // namespace
}  // namespace lowering
