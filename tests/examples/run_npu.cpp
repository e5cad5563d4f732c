// Runs the file of examples/npu_backend.cpp on a small interpreter, and compares the whole program with PyTorch.
//
//   run_npu FILE.npu RECORDING.npz
//
// It reads the file back into the generated structs, and keeps every tensor in the arena, at its planned offset.
#include <fstream>
#include <iostream>
#include <lowering/eval/compare.hpp>
#include <lowering/ir/parse.hpp>
#include <lowering/pt2/archive/npz.hpp>
#include <lowering/serialize/wire_reader.hpp>
#include <npu_backend_wire.hpp>
#include <ops/all.hpp>
#include <sstream>

namespace run_npu {
using namespace lowering;
using npu::schema::Kind;

Ints ints(const List<std::int32_t>& numbers) { return {numbers.begin(), numbers.end()}; }

const std::byte* bytes_in(const wire::BlobData& blob) { return blob.held.value().bytes.data(); }

class Machine {
 public:
  explicit Machine(const npu::schema::Program& program)
      : program_(program), arena_(List<std::int8_t>::of_length(program.arena_bytes)) {}

  /// On stored integers.
  Tensors run(const Tensors& inputs) {
    for (Int i = 0; i < inputs.length(); ++i) {
      for (Int j = 0; j < inputs[i].count(); ++j)
        cell(ints(program_.inputs)[i], j) = static_cast<std::int8_t>(inputs[i].integer(j));
    }
    for (const npu::schema::Step& step : program_.steps) run(step);
    Tensors outputs;
    for (const Int index : ints(program_.outputs)) {
      Tensor& output = outputs.emplace_back(DType::Int8, shape(index));
      for (Int j = 0; j < output.count(); ++j) output.set_integer(j, cell(index, j));
    }
    return outputs;
  }

 private:
  const npu::schema::Tensor& tensor(Int index) const { return program_.tensors[index]; }
  Ints shape(Int index) const { return ints(tensor(index).shape); }
  std::int8_t& cell(Int index, Int position) { return arena_[tensor(index).offset.value() + position]; }

  /// An element, less its zero point.
  Int flat(Int index, Int position) {
    const wire::BlobData& data = tensor(index).data;
    return (data.held ? detail::load<std::int8_t>(bytes_in(data), position) : cell(index, position)) -
           tensor(index).zero_point;
  }

  /// The same, by its place, which is broadcast.
  Int at(Int index, const Ints& place) {
    const Ints sizes = shape(index);
    return flat(
        index, detail::dot(place, detail::broadcast_strides(sizes, detail::contiguous_strides(sizes), sizes.length())));
  }

  static double scaled(Int sum, const npu::schema::Step& step, Int which = 0) {
    const npu::schema::Factor& factor = step.factors[which];
    return std::ldexp(static_cast<double>(sum * factor.multiplier), -factor.shift);
  }

  void run(const npu::schema::Step& step) {
    const Ints sizes = shape(step.output);
    Ints place = Ints::of_length(sizes.length());
    for (Int position = 0; position < product(sizes); ++position, detail::advance(place, sizes)) {
      const Int stored = std::llround(element(step, place, position)) + tensor(step.output).zero_point;
      cell(step.output, position) = static_cast<std::int8_t>(std::clamp<Int>(stored, step.low, step.high));
    }
  }

  double element(const npu::schema::Step& step, Ints place, Int position) {
    const Ints in = ints(step.inputs), numbers = ints(step.numbers);
    switch (step.kind) {
      case Kind::Add: return scaled(at(in[0], place), step) + scaled(at(in[1], place), step, 1);
      case Kind::Mul: return scaled(at(in[0], place) * at(in[1], place), step);
      case Kind::Rescale: return scaled(flat(in[0], position), step);
      case Kind::Copy: return static_cast<double>(flat(in[0], position));
      case Kind::Mean: return scaled(sum_along(in[0], numbers, position), step);
      case Kind::Lookup:
        return detail::load<std::int8_t>(bytes_in(step.entries), cell(in[0], position) + 128) -
               tensor(step.output).zero_point;
      case Kind::Slice:
        for (Int axis = 0; axis < place.length(); ++axis)
          place[axis] = numbers[axis] + place[axis] * numbers[place.length() + axis];
        return static_cast<double>(at(in[0], place));
      default: return windowed(step, place);
    }
  }

  Int sum_along(Int input, const Ints& axes, Int wanted) {
    const Ints sizes = shape(input), kept = other_axes(axes, sizes.length());
    Ints place = Ints::of_length(sizes.length());
    Int sum = 0;
    for (Int position = 0; position < product(sizes); ++position, detail::advance(place, sizes)) {
      if (detail::dot(place.picked(kept), detail::contiguous_strides(sizes.picked(kept))) == wanted)
        sum += flat(input, position);
    }
    return sum;
  }

  double windowed(const npu::schema::Step& step, const Ints& place) {
    const Ints in = ints(step.inputs), window = ints(step.numbers), image = shape(in[0]);
    const Int channel = place[3];
    Int sum = 0, largest = -256;
    Ints tap{0, 0};
    do {
      const Int row = place[1] * window[2] + tap[0] * window[4] - window[6];
      const Int column = place[2] * window[3] + tap[1] * window[5] - window[7];
      if (row < 0 || row >= image[1] || column < 0 || column >= image[2]) continue;
      const auto pixel = [&](Int depth) { return at(in[0], {place[0], row, column, depth}); };
      if (step.kind == Kind::MaxPool) largest = std::max(largest, pixel(channel));
      if (step.kind == Kind::Depthwise) sum += pixel(channel) * at(in[1], {0, tap[0], tap[1], channel});
      for (Int depth = 0; step.kind == Kind::Conv && depth < image[3]; ++depth)
        sum += pixel(depth) * at(in[1], {channel, tap[0], tap[1], depth});
    } while (detail::advance(tap, window.first(2)));
    if (step.kind == Kind::MaxPool) return static_cast<double>(largest);
    return scaled(sum + detail::load<std::int32_t>(bytes_in(tensor(in[2]).data), channel), step, channel);
  }

  const npu::schema::Program& program_;
  List<std::int8_t> arena_;
};

npu::schema::Model model_in(const std::string& file) {
  return wire::read<npu::schema::Model>(std::as_bytes(std::span(file)));
}

struct OnNpuArgs {
  Values operands;
  Types results;
  std::string file;
  int program;
};

/// A region, run from the file.
struct OnNpu {
  using Args = OnNpuArgs;
  static Types infer(const Args& args) { return args.results; }

  static Tensors evaluate(const Args& args, const Evaluation& e) {
    Tensors stored;
    for (const Value operand : args.operands) stored.push_back(Reinterpret::evaluate({operand, nullptr}, e));
    Tensors results = Machine(model_in(args.file).programs[args.program]).run(stored);
    for (Int i = 0; i < results.length(); ++i)
      results[i] = detail::dequantized(results[i], *args.results[i].quantization);
    return results;
  }
};

std::string content_of(const char* path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

void compare(const std::string& file, const std::filesystem::path& recording) {
  Graph graph = parse_graph<AllOps>(model_in(file).host);
  int programs = 0;
  for (const Node* region : graph.nodes_of<Region>()) {
    const Values results = AnyBuilder(graph).make_all<OnNpu>({region->operands(), region->types(), file, programs++});
    for (const Value old : region->results()) graph.replace(old, results[old.index()]);
  }
  Tensors inputs, wanted;
  for (const NamedTensor& array : read_npz(recording))
    (array.name.starts_with("call0_in") ? inputs : wanted).push_back(array.data.load());
  const Tensors got = interpret(graph, inputs);
  std::cout << programs << " programs, whose error is " << relative_error(got[0], wanted[0]) << '\n';
  const std::optional<std::string> wrong = difference(got, wanted, 0.05);
  require(!wrong, {wrong.value_or("")});
}

}  // namespace run_npu

int main(int argc, char** argv) try {
  lowering::require(argc == 3, {"usage: run_npu FILE.npu RECORDING.npz"});
  run_npu::compare(run_npu::content_of(argv[1]), argv[2]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
