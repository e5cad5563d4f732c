// Reads an operand as if it had the shape of the result.
#pragma once

#include <bit>
#include <lowering/types/tensor.hpp>
#include <optional>

namespace lowering::detail {

/// An operand with an element for each of a result's. It is copied only if it has neither that shape nor one element.
class Broadcast {
 public:
  Broadcast(const Tensor& operand, const Ints& shape)
      : cells_(operand.cells()), step_(operand.count() == 1 ? 0 : 1), has_reals_(is_float(operand.dtype())) {
    if (step_ != 0 && operand.shape() != shape) cells_ = expanded_.emplace(operand.expanded(shape)).cells();
  }
  Broadcast(const Broadcast&) = delete;
  Broadcast& operator=(const Broadcast&) = delete;

  Int cell(Int i) const { return cells_[i * step_]; }
  double real(Int i) const { return has_reals_ ? std::bit_cast<double>(cell(i)) : static_cast<double>(cell(i)); }
  Int integer(Int i) const { return has_reals_ ? truncate(real(i)) : cell(i); }

 private:
  std::optional<Tensor> expanded_;
  const Int* cells_;
  Int step_;
  bool has_reals_;
};

}  // namespace lowering::detail
