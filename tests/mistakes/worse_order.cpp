// error: WrongOrder<Move<CountCycles>, Before<PlaceInBanks>, ItEstablishes<CyclesCounted>>
#include <lowering/pipeline/lower.hpp>

namespace worse_order {
using namespace lowering;

struct CyclesCounted {};

struct CountCycles {
  using emits = Set<>;
  using establishes = Set<CyclesCounted>;
  PassResult operator()(Graph& graph) const;
};

struct PlaceInBanks {
  using emits = Set<>;
  using prefers = Set<CyclesCounted>;
  PassResult operator()(Graph& graph) const;
};

struct Backend {
  using accepts = Set<>;
};

Lowering place() {
#ifdef MISTAKE
  return lower<Set<>, Backend>(PlaceInBanks{} | CountCycles{});
#else
  return lower<Set<>, Backend>(CountCycles{} | PlaceInBanks{});
#endif
}

}  // namespace worse_order
