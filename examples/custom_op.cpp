// Converts a program that has a custom PyTorch operator, without editing the library.
//
//   custom_op samples/custom_op.pt2 OUT.tflite
//
// The program calls example::scaled_swish(Tensor x, float beta). The device is taken to have a CUSTOM kernel for the
// plain swish only, so a pass moves beta out. The stock passes then fold it into the weights of the layer before.
#include <iostream>
#include <lowering/all.hpp>

namespace custom {
using namespace lowering;

struct ScaledSwishArgs {
  Value x;
  double beta = 1;
};

/// x * sigmoid(beta * x)
struct ScaledSwish {
  using Args = ScaledSwishArgs;
  static constexpr Layout layout = Layout::Pointwise;

  static Type infer(const Args& args) {
    require(is_float(args.x.dtype()), {"it takes floats, not ", args.x.dtype()});
    return {args.x.dtype(), args.x.shape()};
  }

  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Tensor x = e[args.x];
    for (Int i = 0; i < x.count(); ++i) x.set_real(i, x.real(i) * Sigmoid::of(args.beta * x.real(i)));
    return x;
  }
};

struct SwishWithBeta : Form<ScaledSwish> {
  static bool matches(Match<ScaledSwish> swish) { return swish->beta != 1; }
};

/// scaled_swish(x, beta)  becomes  swish(x * beta) / beta.
struct MoveBetaOut {
  using removes = Set<SwishWithBeta>;
  using emits = Set<ScaledSwish, Mul>;

  Rewrite operator()(Match<SwishWithBeta> swish, Builder<MoveBetaOut> b) const {
    if (swish->beta == 0) return decline({"beta is 0; write x / 2 instead"});
    return mul(b, b.make<ScaledSwish>({mul(b, swish->x, swish->beta)}), 1 / swish->beta);
  }
};

struct Device : TfLite {
  using accepts = Set<TfLite::accepts, ScaledSwish>;
  using rejects = Set<TfLite::rejects, SwishWithBeta>;

  using TfLite::encode;
  static void encode(Match<ScaledSwish> swish, Writer& w) { w.add_custom(swish.node(), "Swish"); }
};

Lowering lower_for_device(const LoweringOptions& options) {
  const auto passes = insert_before<DecomposeAddTensor>(stock_passes<Device>(options), MoveBetaOut{});
  return lower<Set<SourceOps, ScaledSwish>, Device>(passes);
}

Report convert_for_device(const char* archive, const std::filesystem::path& output) {
  Registry registry = aten_registry();
  registry.add<ScaledSwish>("example::scaled_swish");
  const Target target = make_target<Device>("device", ".tflite", &lower_for_device);
  return convert({archive}, output, target, registry, {.verify = true});
}

}  // namespace custom

int main(int argc, char** argv) try {
  lowering::require(argc == 3, {"usage: custom_op IN.pt2 OUT.tflite"});
  const lowering::Report report = custom::convert_for_device(argv[1], argv[2]);
  for (const auto& [op, count] : report.operators) std::cout << count << ' ' << op << '\n';
  for (const std::string& note : report.notes) std::cout << note << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
