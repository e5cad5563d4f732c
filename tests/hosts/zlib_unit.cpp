#include <iostream>
#include <lowering/ir/match.hpp>

#include "units.hpp"

namespace units {
namespace {

struct Namesake {
  struct Args {
    Value self;
  };
  static Type infer(const Args& args) { return args.self.type(); }
};

void check_namesakes() {
  Graph graph;
  const AnyBuilder b(graph);
  const Value theirs = namesake_of_portable_unit(graph, b.input("x", {2})), ours = b.make<Namesake>({theirs});
  require(ours.node().is<Namesake>() && !theirs.node().is<Namesake>(), {"two ops of one name are mixed up"});
  require(!made_by<Namesake>(theirs) && (*made_by<Namesake>(ours))->self == theirs, {"a match is of the wrong op"});
}

void check_shared_file(const std::filesystem::path& path) {
  constexpr std::string_view deflated{
      "\x01\x02\x00\xfd\xff"
      "hi",
      7};
  FileSink sink(path);
  write_by_portable_unit(sink, std::as_bytes(std::span(deflated)));
  sink.close();
  require(inflated_by_portable_unit(std::make_shared<detail::FileStorage>(path)) == "hi", {"the file is wrong"});
}

}  // namespace
}  // namespace units

int main(int argc, char** argv) try {
  lowering::require(argc == 2, {"give the path of a scratch file"});
  units::check_namesakes();
  units::check_shared_file(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
