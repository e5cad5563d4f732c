#include <lowering/convert/lower_and_write.hpp>
#include <sstream>

#include "../support.hpp"

namespace lowering {
namespace {

Report written(const Graph& graph, const Target& target, const ConvertOptions& options) {
  List<NamedGraph> programs;
  programs.push_back({"main", clone(graph)});
  MemorySink sink;
  return lower_and_write(std::move(programs), sink, target, options);
}

Example rectified_image() {
  return Example::of_text("graph(%x: float32[1, 2, 3, 4]) { %y = Clamp(self=%x, bounds=0..inf) return y=%y }");
}

TEST_CASE("The passes for the ends are traced and verified with the others") {
  std::ostringstream trace;
  Tracer tracer(trace);
  const ConvertOptions options{.lowering = {.channels_last = {"x"}}, .verify = true, .observers = {&tracer}};
  const Report report = written(rectified_image().graph(), target_called("tflite"), options);
  CHECK(report.entries[0].inputs[0].type.shape == Shape{1, 3, 4, 2});
  CHECK_THAT(trace.str(), says("== UseChannelsLastEnds"));
  CHECK_THAT(detail::join(report.notes), says("verified"));
}

struct TakesClamps {
  using accepts = Set<Clamp>;
};

TEST_CASE("An option for which a host's pipeline has no pass is refused") {
  Target bare = target_called("tflite");
  bare.lowering = [](const LoweringOptions& /*options*/) { return lower<Set<Clamp>, TakesClamps>(sequence()); };
  CHECK_NOTHROW(written(rectified_image().graph(), bare, {}));
  CHECK_THROWS_WITH(written(rectified_image().graph(), bare, {.lowering = {.channels_last = {"all"}}}),
                    says("UseChannelsLastEnds"));
}

}  // namespace
}  // namespace lowering
