// The sample calls example::scaled_swish(x, beta=1.5), so to these schemas it has left out all other arguments.
#include "../../support.hpp"

namespace lowering {
namespace {

struct ManyArgs {
  Value x;
  float beta = -1;
  OptionalValue mask = {};
  double eps = -1;
  bool flag = false;
  Ints stride = {}, axes = {-1};
  std::optional<Int> k = -1;
  std::string mode = {};
  Scalar alpha = -1;
  DType dtype = DType::Bool;
  NoEffect memory_format = {};
  Int of_our_own = 7;
};

struct Many {
  using Args = ManyArgs;
  static Type infer(const Args& args) { return args.x.type(); }
};

ManyArgs imported_with(const std::string& name_or_schema, bool vouches = false) {
  Registry registry = compiled::registry();
  registry.add<Many>(name_or_schema);
  if (vouches) registry.take_initializers_as_defaults();
  const Graph graph = compiled::import_pt2(LOWERING_SAMPLES "/custom_op.pt2", registry);
  return *Match<Many>(*graph.nodes_of<Many>()[0]);
}

ManyArgs imported_with_more(const std::string& arguments) {
  return imported_with("example::scaled_swish(Tensor x, float beta=1., " + arguments + ") -> Tensor");
}

TEST_CASE("an argument that the archive leaves out gets the default of the schema") {
  const ManyArgs args = imported_with_more(
      "Tensor? mask=None, *, float eps=1.0000000000000001e-05, bool flag=True, SymInt[2] stride=3, int[] axes=[], "
      "int? k=None, str mode=\"a, b)\", Scalar alpha=2, ScalarType dtype=6, MemoryFormat "
      "memory_format=contiguous_format");
  CHECK(args.beta == 1.5F);
  CHECK(args.eps == 1e-5);
  CHECK(args.flag);
  CHECK(args.stride == Ints{3, 3});
  CHECK(args.axes.empty());
  CHECK(!args.k);
  CHECK(args.mode == "a, b)");
  CHECK(args.alpha == Scalar(2));
  CHECK(args.dtype == DType::Float32);
  CHECK(args.of_our_own == 7);

  const ManyArgs other =
      imported_with_more("float eps=-inf, str mode='x', Scalar alpha=0.5, ScalarType? dtype=long, int? k=3");
  CHECK((other.eps == -infinity && other.mode == "x" && other.alpha == Scalar(0.5) && other.k == 3));
  CHECK(other.dtype == DType::Int64);
}

TEST_CASE("an omitted argument whose default is not known is refused") {
  CHECK_THROWS_WITH(imported_with("example::scaled_swish"), says("'eps' at a default that is not known"));
  CHECK(imported_with("example::scaled_swish", true).eps == -1);
  CHECK_THROWS_WITH(imported_with_more("int k=Mean"), says("'k', and its schema has no default that can be read"));
  CHECK_THROWS_WITH(imported_with_more("float epsilon=2.0"), says("its argument 'epsilon' is not supported"));
  CHECK_THROWS_WITH(imported_with("example::scaled_swish(Tensor x float beta)"), says("cannot be read: expected ','"));
}

}  // namespace
}  // namespace lowering
