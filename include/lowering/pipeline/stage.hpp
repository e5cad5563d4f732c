// The stages of a pipeline. Each is a run of passes that begins with a StartOf.
#pragma once

#include <array>
#include <lowering/ir/set.hpp>

namespace lowering {

/// The stages of the stock pipeline, in their order. A target's quirk names the one that it joins.
enum class Stage : std::uint8_t {
  Prepare,    ///< settles the inputs and outputs, and turns PyTorch's spellings into plain ones
  Decompose,  ///< takes apart the layers that the target lacks
  Optimize,   ///< fuses ops and chooses layouts
  Shape,      ///< fits ranks, windows and padding to the target
  Quantize,   ///< gives tensors their scales
  Guard,      ///< keeps values right on kernels that are inexact or fail on special cases
  Legalize,   ///< spells the arithmetic that the target lacks
  Finish,     ///< computes dynamic sizes, and makes the copies that nothing may clean up
  Delegate    ///< hands regions of the graph to a device
};

/// The name of the enumerator, such as "Optimize".
constexpr std::string_view name_of(Stage stage) {
  constexpr std::array<std::string_view, 9> names{"Prepare", "Decompose", "Optimize", "Shape",   "Quantize",
                                                  "Guard",   "Legalize",  "Finish",   "Delegate"};
  return names.at(static_cast<std::size_t>(stage));
}

/// Marks where a stage begins, and changes nothing. lower() requires that each of `Safeguards` runs within the stage.
/// `insert_after<StartOf<Stage::Guard>>` puts a pass at the head of that stage.
template <Stage which, class Safeguards = Set<>>
struct StartOf {
  static constexpr Stage stage = which;
  static constexpr std::string_view name = name_of(which);
  using parts = Set<StartOf<which>>;
  using emits = Set<>;
  using safeguards = Safeguards;
};

}  // namespace lowering
