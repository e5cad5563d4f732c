// Reads a file as the runtime would. The tests compare that with the graph that was written.
#include <lowering/serialize/wire_reader.hpp>
#include <ops/all.hpp>
#include <tiny_wire.hpp>

#include "backend.hpp"

namespace tiny {
namespace {

Value result_of(const schema::Kernel& kernel, const Values& x, AnyBuilder b) {
  if (const auto* swish = kernel.get_if<schema::Swish>()) return b.make<Swish>({x[0], swish->beta});
  if (const auto* each = kernel.get_if<schema::Elementwise>())
    return each->operation == schema::Operation::Add ? add(b, x[0], x[1]) : mul(b, x[0], x[1]);
  require(kernel.is(schema::KernelTag::Dense), {"a step has no kernel"});
  return b.make<Linear>({x[0], x[1], x.size() > 2 ? OptionalValue(x[2]) : std::nullopt});
}

Ints ints(const List<std::int32_t>& numbers) { return {numbers.begin(), numbers.end()}; }

}  // namespace

Graph decode(ByteSpan file) {
  const auto model = wire::read<schema::Model>(file);
  Graph graph;
  const AnyBuilder b(graph);
  Values values;
  for (const auto& [shape, data] : model.tensors) {
    Value& value = values.emplace_back();
    if (data.held) value = b.constant(LazyTensor(data.held->bytes, DType::Float32, ints(shape)));
  }
  for (const Int i : model.inputs) values[i] = b.input("x" + std::to_string(i), to_shape(ints(model.tensors[i].shape)));
  for (const schema::Step& step : model.steps)
    values[step.output] = result_of(step.kernel, values.picked(ints(step.inputs)), b);
  for (const Int i : model.outputs) b.output(values[i]);
  return graph;
}

}  // namespace tiny
