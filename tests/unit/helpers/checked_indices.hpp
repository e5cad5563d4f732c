// A gather whose indices are checked.
#pragma once

#include "../support.hpp"

namespace lowering {

inline Graph picking(const std::string& index) {
  return parse_graph<AllOps>(R"(graph(%x: float32[3, 2], %i: int32[2]) {
    )" + index + R"(
    %checked = CheckIndex(index=%index, length=3)
    %y = Gather(self=%x, dim=0, index=%checked)
    return y=%y
  })");
}

inline Reals picked(const Graph& graph, const Ints& indices) {
  return interpret(graph, {Tensor(DType::Float32, {3, 2}, Reals{1, 2, 3, 4, 5, 6}),
                           Tensor::of_integers(indices, DType::Int32)})[0]
      .reals();
}

}  // namespace lowering
