// Forms of the matrix products.
#pragma once

#include "matmul.hpp"

namespace lowering {

/// A product that transposes an operand itself.
struct TransposingMatMul : Form<MatMul> {
  static bool matches(Match<MatMul> product) { return product->transpose_self || product->transpose_other; }
};

/// Anything but [N, H, C] times [N, C, W].
struct IrregularMatMul : Form<MatMul> {
  static bool matches(Match<MatMul> product) {
    return TransposingMatMul::matches(product) || product->self.rank() != 3 || product->other.rank() != 3 ||
           product->self.size(0) != product->other.size(0);
  }
};

/// A linear layer whose input is no matrix.
struct BatchedLinear : Form<Linear> {
  static bool matches(Match<Linear> layer) { return layer->input.rank() != 2; }
};

}  // namespace lowering
