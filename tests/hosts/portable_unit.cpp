#include "units.hpp"

namespace units {
namespace {

struct Namesake {
  struct Args {
    std::string label;
    Value self;
  };
  static Type infer(const Args& args) { return args.self.type(); }
};

}  // namespace

Value namesake_of_portable_unit(Graph& graph, Value x) { return AnyBuilder(graph).make<Namesake>({"a label", x}); }

std::string inflated_by_portable_unit(const SharedStorage& file) {
  std::string content;
  detail::inflate_entry({"entry", file, 2, 0xd8932aac}, [&](ByteSpan part) {
    content.append(reinterpret_cast<const char*>(part.data()), part.size());
  });
  return content;
}

void write_by_portable_unit(FileSink& sink, ByteSpan bytes) {
  sink.open(std::ssize(bytes));
  sink.write(0, bytes);
}

}  // namespace units
