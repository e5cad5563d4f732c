#include <passes/fuse/skip_hidden_positions.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

/// Attends to a cache of 40 positions, of which the first row sees those from `first` to `last`, and the second one
/// more.
void attend_to_a_cache(Example& g, Int first, Int last, double hidden) {
  constexpr Int length = 40;
  Reals mask = Reals::filled(2 * length, hidden);
  for (Int place = first; place <= last; ++place) mask[place] = mask[length + std::min(place + 1, length - 1)] = 0.5;
  const Value places = g.input_of({2}, {3, 4}, DType::Int64);
  const auto cache = [&] { return g.make<Scatter>({g.input({1, 2, length, 3}), 2, places, g.input({1, 2, 2, 3})}); };
  g.output(g.make<Attention>({g.input({1, 4, 2, 3}), cache(), cache(), g.input_of({1, 1, 2, length}, mask), 0.3}));
}

TEST_CASE("SkipHiddenPositions keeps the values wherever the shown positions lie") {
  const auto [first, last] = GENERATE(std::pair{0, 0}, std::pair{0, 2}, std::pair{0, 3}, std::pair{9, 20},
                                      std::pair{37, 39}, std::pair{1, 39});
  Example g;
  attend_to_a_cache(g, first, last, GENERATE(-infinity, lowest_of(DType::Float32), -3.0));
  g.run(SkipHiddenPositions{.shortest = 4}).has<Cond>(3).has<Attention>(4);
}

TEST_CASE("SkipHiddenPositions attends to no more than it must, and to all where a row hides all") {
  const auto [last, wanted] = GENERATE(std::pair{11, 4}, std::pair{12, 8}, std::pair{23, 16}, std::pair{24, 40},
                                       std::pair{30, 40}, std::pair{0, 40});
  Example g;
  attend_to_a_cache(g, 9, last, lowest_of(DType::Float32));
  Int attended = 0;
  const auto watch = [&](Value value, const Tensor& /*result*/) {
    if (value.node().is<Attention>()) attended = value.node().operand(1).size(2).fixed();
  };
  const testing::Outcome outcome = g.run(SkipHiddenPositions{.shortest = 4});
  Graph echo = clone(g.graph());
  for (const Value input : Values(echo.inputs())) echo.add_output(input);
  interpret(outcome.graph(), g.evaluate(echo).from(1), watch);
  CHECK(attended == wanted);
}

TEST_CASE("SkipHiddenPositions leaves a short cache, and attention to what is no cache") {
  Example g;
  attend_to_a_cache(g, 0, 3, -infinity);
  g.run(SkipHiddenPositions{}).changes_nothing();
  Example plain;
  plain.output(plain.make<Attention>(
      {plain.input({1, 1, 2, 3}), plain.input({1, 1, 40, 3}), plain.input({1, 1, 40, 3}), plain.input({2, 40})}));
  plain.run(SkipHiddenPositions{.shortest = 4}).changes_nothing();
}

}  // namespace
}  // namespace lowering
