// error: MissingEncoder<AddAnEncodeOverloadFor<Cos>, OrRemoveItFromTheAcceptsOf<Backend>>
#include <lowering/serialize/serialize.hpp>
#include <ops/unary.hpp>

namespace missing_encoder {
using namespace lowering;

struct Listing {
  std::vector<std::string> ops;
};

struct Backend {
  using accepts = Set<Sin, Cos>;
  using Writer = Listing;
  static constexpr const char* identifier = "LIST";

  static void encode(Match<Sin> /*sine*/, Listing& listing) { listing.ops.emplace_back("sin"); }
#ifndef MISTAKE
  static void encode(Match<Cos> /*cosine*/, Listing& listing) { listing.ops.emplace_back("cos"); }
#endif

  static Listing build(const Job<Listing>& job) {
    Listing listing;
    for (const Node* node : job.entries[0].graph->order()) {
      if (!node->is_leaf()) job.encode(*node, listing);
    }
    return listing;
  }
};

Written write(const Graph& graph, Sink& sink) { return serialize<Backend>(graph, sink); }

}  // namespace missing_encoder
