//   tiny convert MODEL.pt2 -o OUT.tiny
#include <lowering/command/main.hpp>
#include <lowering/pt2/import.hpp>

#include "backend.hpp"

int main(int argc, char** argv) {
  lowering::Registry registry = lowering::aten_registry();
  registry.add<tiny::Swish>("example::scaled_swish(Tensor x, float beta=1.0) -> Tensor");
  return lowering::main(argc, argv, {tiny::target()}, registry);
}
