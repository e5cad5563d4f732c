// A host with the importer, a whole target and a pass of its own, which compiles in seconds. It links
// lowering::compiled.
//
//   compiled_host samples/cnn.pt2 OUT.tflite
#include <iostream>
#include <lowering/compiled.hpp>

namespace host {
using namespace lowering;

/// For a device that has no ReLU6: min(relu(x), 6).
struct SplitClamps {
  using matches = Set<Clamp>;
  using emits = Set<Clamp, Minimum>;

  Rewrite operator()(Match<Clamp> clamp, Builder<emits> b) const {
    if (clamp->bounds != Range{0, 6}) return decline();
    return minimum(b, b.make<Clamp>({clamp->self, {0, infinity}}), 6);
  }
};

Written convert(const char* archive, const char* output) {
  Graph graph = compiled::import_pt2(archive);
  run(SplitClamps{}, graph);
  const Target target = compiled::target("", output);
  target.lowering({})(graph);
  FileSink file(output);
  return target.write({{target.sole_entry, &graph}}, file, {});
}

}  // namespace host

int main(int argc, char** argv) try {
  lowering::require(argc == 3, {"usage: compiled_host IN.pt2 OUT"});
  std::cout << host::convert(argv[1], argv[2]).bytes << " bytes\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
