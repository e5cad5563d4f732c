// How lowering and writing grow with the graph: three shapes of graph, at 10,000 and at 100,000 nodes.
#include <chrono>
#include <iomanip>
#include <iostream>
#include <lowering/eval/compare.hpp>
#include <ops/all.hpp>
#include <stock.hpp>

namespace {

using namespace lowering;

/// Each adds a few nodes to what `last` has computed from `x` so far.
using Growth = Value (*)(AnyBuilder b, Value x, Value last, Int step);

Value deep_chain(AnyBuilder b, Value /*x*/, Value last, Int step) {
  return step % 8 == 0 ? transpose(b, last) : b.make<Tanh>({last});
}

Value wide_fan_out(AnyBuilder b, Value x, Value last, Int step) { return maximum(b, last, mul(b, x, 2 + step)); }

Value residual_blocks(AnyBuilder b, Value /*x*/, Value last, Int step) {
  const Value weight = b.constant(Random(static_cast<std::uint64_t>(step)).tensor(DType::Float32, {4, 4, 3, 3}));
  return clamp(b, add(b, last, b.make<Conv2d>({.input = last, .weight = weight, .padding = {1}})), {0, infinity});
}

/// The fastest of three.
double seconds_for(const Target& target, Growth grow, Int nodes) {
  double best = infinity;
  for (int run = 0; run < 3; ++run) {
    Graph graph;
    const AnyBuilder b(graph);
    const Value x = b.input("x", {1, 4, 8, 8});
    Value last = x;
    for (Int step = 0; graph.id_limit() < nodes; ++step) last = grow(b, x, last, step);
    b.output(last);

    const auto start = std::chrono::steady_clock::now();
    target.lowering({})(graph);
    MemorySink sink;
    target.write({{"serving_default", &graph}}, sink, {});
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

void print_table() {
  const List<std::pair<const char*, Growth>> shapes{
      {"deep chain", &deep_chain}, {"wide fan-out", &wide_fan_out}, {"residual blocks", &residual_blocks}};
  std::cout << "| graph | target | 10,000 nodes | 100,000 nodes | ratio |\n|---|---|---|---|---|\n"
            << std::fixed << std::setprecision(2);
  for (const auto& [name, grow] : shapes) {
    for (const Target& target : tool::targets().first(3)) {
      const double small = seconds_for(target, grow, 10'000), large = seconds_for(target, grow, 100'000);
      std::cout << "| " << name << " | " << target.name << " | " << small << " s | " << large << " s | "
                << large / small << " |" << std::endl;
    }
  }
}

}  // namespace

int main() {
  try {
    print_table();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
