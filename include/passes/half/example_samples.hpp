#pragma once

#include <lowering/eval/samples.hpp>

#include "../legalize/trial_run.hpp"

namespace lowering::detail {

/// The inputs that a program was exported with, as one sample. Empty if its archive lacks one of them.
inline Samples example_samples(const Graph& program) {
  List<NamedTensor> arrays;
  for (Int i = 0; i < program.inputs().length() - program.states().length(); ++i) {
    const std::optional<Tensor> example = example_input(program, i);
    if (!example) return {};
    arrays.push_back({program.input_name(i), LazyTensor(example->reshaped(Ints{1} + example->shape()))});
  }
  return Samples(arrays).with_infinities();
}

}  // namespace lowering::detail
