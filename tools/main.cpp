// The `lowering` command.
#include <lowering/command/main.hpp>
#include <lowering/compiled.hpp>

#include "sample_speed.hpp"

namespace {

constexpr const char* examples = R"(Examples:
  lowering convert model.pt2 -o model.tflite
  lowering convert model.pt2 -o model.tosa --dim x:0=1
  lowering convert model.pt2 -o model.pte --max-dim x:1=512
  lowering convert prefill.pt2 decode.pt2 -o model.tflite --state variables
  lowering convert prefill.pt2 decode.pt2 -o model.litertlm --tokenizer FOLDER --quantize dynamic-int4
  lowering convert model.pt2 -o model.tosa --target ethos-u85 --quantize int8 --calibrate samples.npz
  lowering inspect model.pt2 --target circle --dot model.dot
  lowering opt model.pt2 --passes DecomposeAddTensor,FoldConstants+SimplifyMovement --elide)";

}  // namespace

int main(int argc, char** argv) {
  lowering::tool::use_fastest_math_kernels();
  const lowering::Command command{
      .name = "lowering",
      .about = "Converts PyTorch programs (.pt2) to TFLite, Circle, TOSA, ExecuTorch and LiteRT-LM bundles.",
      .examples = examples};
  return lowering::main(argc, argv, lowering::compiled::targets(), lowering::compiled::registry(), command);
}
