#pragma once

#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/none_of.hpp>

#include "integer_ranges.hpp"
#include "retype.hpp"

namespace lowering {

namespace detail {

/// Sets of int64 values that must share a dtype, by union-find.
class Int64Families {
 public:
  struct Family {
    Int parent;
    bool may_be_large = false, is_observed = false, needs_int32 = false;
  };

  /// With `gathers_check`, an index is observed whole, since the kernel is to fail on a large one.
  explicit Int64Families(const Graph& program, bool gathers_check = false)
      : ranges_(program), gathers_check_(gathers_check) {
    for (const Node* node : all_nodes(program)) visit(*node);
    for (const Value output : program.output_values()) {
      if (output.dtype() == DType::Int64) of(output).is_observed = true;
    }
  }

  const IntegerRanges& ranges() const { return ranges_; }

  Family& of(Value value) {
    if (indices_.insert(address_of(value), families_.length()))
      families_.push_back({families_.length(), !fits_in(ranges_.of(value), DType::Int32)});
    Int index = indices_[address_of(value)];
    while (families_[index].parent != index)
      index = families_[index].parent = families_[families_[index].parent].parent;
    return families_[index];
  }

 private:
  void visit(const Node& node) {
    if (!node.subgraphs().empty()) return visit_caller(node);
    Values members = node.operands();
    if (gathers_check_ && node.is<Gather>() && members[1].dtype() == DType::Int64) of(members[1]).is_observed = true;
    if (is_any<Gather, Scatter>(node)) members = members.dropping(1);  // an index in range is small
    members = members + node.results();
    members.erase_if([](Value value) { return value.dtype() != DType::Int64; });
    if (members.empty()) return;
    for (const Value member : members) tie(members[0], member);

    Family& family = of(members[0]);
    const bool takes_low_bits = node.is<Cast>() && is_integer(node.result().dtype());
    family.is_observed |= node.result().dtype() != DType::Int64 && !takes_low_bits;
    family.is_observed |= is_any<Maximum, Minimum, Amax, Amin, AnyTopK, FloorDiv, TruncDiv, Abs>(node);
    family.is_observed |= node.is<Scatter>() && Match<Scatter>(node)->reduce.starts_with("am");
    family.is_observed |= node.is<Constant>() && !fits_in(ranges_.of(node.result()), DType::Int32);
    family.needs_int32 |= Int64WithoutKernel::matches(node);
  }

  void visit_caller(const Node& node) {
    const Values arguments = node.operands().from(node.is<Cond>() ? 1 : 0);
    for (const Subgraph& subgraph : node.subgraphs()) {
      tie(arguments, subgraph->inputs());
      tie(node.results(), subgraph->output_values());
    }
    if (node.is<WhileLoop>()) tie(arguments, node.results());
  }

  void tie(const Values& ours, const Values& theirs) {
    for (Int i = 0; i < std::min(ours.length(), theirs.length()); ++i) tie(ours[i], theirs[i]);
  }

  void tie(Value a, Value b) {
    if (a.dtype() != DType::Int64 || b.dtype() != DType::Int64) return;
    const Int root = of(a).parent;  // looking up the other may move the families
    Family& other = of(b);
    Family& kept = families_[root];
    if (&kept == &other) return;
    kept.may_be_large |= other.may_be_large;
    kept.is_observed |= other.is_observed;
    kept.needs_int32 |= other.needs_int32;
    other = {root};
  }

  IntegerRanges ranges_;
  bool gathers_check_;
  Dictionary<const void*, Int> indices_;
  List<Family> families_;
};

}  // namespace detail

/// Computes in int32 what PyTorch has in int64, since delegates take no int64. Inputs and outputs keep their dtype.
///
/// Values that ops tie together, across subgraphs too, are narrowed together. That is exact if they provably fit, or if
/// only their low bits are ever used, as an index's are. The rest stay wide if the target can compute them so.
/// Otherwise they are narrowed too, and RefuseLargeInt64 looks for a reason against that.
struct NarrowInt64 {
  using emits = detail::Retyper::emits;
  static constexpr bool is_safeguard = true;

  bool keep_exact = true;      ///< whether values that may be large stay in int64
  bool is_decomposed = false;  ///< whether DecomposeInt64 follows, so that they can where an op has no int64 kernel
  bool gathers_check = false;  ///< whether the file counts on its gathers to fail on an index out of range

  void set_up(const Setup& setup) {
    keep_exact = setup.dtypes.computes_in_int64;
    is_decomposed = setup.target.shuns<Int64WithoutKernel>();
    gathers_check = setup.options.checks && setup.target.index_checks.of_gathers;
  }

  PassResult run_on_program(Graph& graph) const {
    const Nodes nodes = all_nodes(graph);
    if (!detail::any_result_is(nodes, DType::Int64)) return {};
    detail::Int64Families families(graph, gathers_check);
    const auto choice = [&](Value value) {
      if (value.dtype() != DType::Int64 || is_at_an_end(graph, value)) return value.dtype();

      const detail::Int64Families::Family& family = families.of(value);
      if (!family.may_be_large || !family.is_observed) return DType::Int32;
      return keep_exact && (is_decomposed || !family.needs_int32) ? DType::Int64 : DType::Int32;
    };
    const auto narrows = [&](const Node* node) {
      const Values results = node->results();
      return ranges::any_of(results, [&](Value value) { return choice(value) != value.dtype(); });
    };
    if (ranges::none_of(nodes, narrows)) return {};
    graph = detail::Retyper::apply(graph, choice, true);
    return {true};
  }

 private:
  /// An input of the program that is only cast, or a cast that is only an output. Nothing is computed in those.
  static bool is_at_an_end(const Graph& program, Value value) {
    if (!program.owns(value) || !is_any<Input, Cast>(value.node())) return false;
    const Nodes users = value.node().users();
    if (value.node().is<Cast>()) return users.empty();
    return ranges::all_of(users, [](const Node* user) { return user->is<Cast>(); });
  }
};

}  // namespace lowering
