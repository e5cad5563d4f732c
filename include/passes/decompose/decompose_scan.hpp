// A scan becomes a loop, or a copy of its body for each step.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

/// Copies a body into the graph of a builder, as often as it is asked to. The copies share their constants.
class Inliner {
 public:
  Inliner(Builder<SameOps> b, const Graph& body) : b_(b), body_(&body), order_(body.order()) {}

  Values operator()(const Values& inputs) {
    for (Int i = 0; i < inputs.length(); ++i) copies_[body_->inputs()[i]] = inputs[i];
    for (const Node* node : order_) {
      if (node->is_leaf() && copies_[node->result()]) continue;
      copies_.set(*node, b_.rebuild(*node, copies_.of(node->operands()), with_subgraphs(*node, &clone)));
    }
    return copies_.of(body_->output_values());
  }

 private:
  Builder<SameOps> b_;
  const Graph* body_;
  Nodes order_;
  ValueMap<Value> copies_;
};

/// Whether the scan can be unrolled. A body that defines a symbol cannot, since each copy would define it anew.
inline bool can_unroll(const ScanArgs& scan) {
  return scan.steps().is_fixed() && scan.steps().fixed() <= limits::unrolled_steps &&
         scan.body->size_definitions().empty();
}

/// How many copies unrolling makes of the innermost bodies.
inline double unrolled_length(const ScanArgs& scan) {
  double inner = 0;
  for (const Node* node : scan.body->nodes_of<Scan>()) inner += unrolled_length(*Match<Scan>(*node));
  return can_unroll(scan) ? static_cast<double>(scan.steps().fixed()) * std::max(inner, 1.0) : 1;
}

}  // namespace detail

/// Writes out each step of a scan.
struct UnrollScan {
  using removes = Set<Scan>;
  using emits = Set<SameOps, Slice, Reshape, Cat, Expand>;
  using prefers = Ran<LowerScanToLoop>;

  Values operator()(Match<Scan> scan, Builder<emits> b) const {
    const Int steps = scan->steps().fixed();
    require(steps <= limits::unrolled_steps,
            {"a sequence of ", steps, " steps is past the limit of ", limits::unrolled_steps, " for unrolling"});
    require(detail::can_unroll(*scan), {"a size in its body depends on the data, so it cannot be unrolled"});
    detail::Inliner body(b, *scan->body);
    Values results = scan->carried;
    const Types stacked = scan.node().types().from(results.length());
    auto rows = List<Values>::filled(stacked.length(), {});
    for (Int step = 0; step < steps; ++step) {
      Values inputs = results;
      for (const Value sequence : scan->sequences) inputs.push_back(select(b, sequence, scan->dim, step));
      const Values outputs = body(inputs + scan->captured);
      results = outputs.first(results.length());
      for (Int i = 0; i < rows.length(); ++i) rows[i].push_back(outputs[results.length() + i]);
    }
    for (Int i = 0; i < rows.length(); ++i)
      results.push_back(steps > 0 ? stack(b, rows[i], scan->dim) : full(b, stacked[i].shape, 0, stacked[i].dtype));
    return results;
  }
};

/// The loop carries a counter, the carried values, the stacks, and then what it only reads.
///
/// Runtimes copy all that at each step. So a long scan goes in rounds of about the root of its length, each a scan of
/// its own over a short stretch.
struct LowerScanToLoop {
  using matches = Set<Scan>;
  using emits = Set<SameOps, WhileLoop, Scan, Gather, Scatter, Reshape, Expand, Slice, Cat, Add, Less, SizeValue>;
  using only_for = Set<WhileLoop>;

  static constexpr Int most_copied = 1 << 11;  ///< elements, at each step

  bool only_if_needed = false;  ///< whether to leave all that UnrollScan can take, nested scans counted
  bool goes_in_rounds = true;

  /// A quantized scan is unrolled, which gives each step its own scales, unless the target has loops on integers. That
  /// one is short of memory, so it gets no second loop for rounds.
  void set_up(const Setup& setup) {
    const bool is_integer_loop =
        setup.options.activations == DType::Int8 && detail::has(setup.dtypes.kernels.int8, detail::type_id<WhileLoop>);
    only_if_needed = setup.target.shuns<WhileLoop>() || (setup.calibrates() && !is_integer_loop);
    goes_in_rounds = !is_integer_loop;
  }

  Rewrite operator()(Match<Scan> scan, Builder<emits> b) const {
    const bool is_short = never_above(scan->steps(), limits::steps_worth_unrolling);
    const bool is_in_limit = detail::unrolled_length(*scan) <= limits::unrolled_steps;
    if (detail::can_unroll(*scan) && ((only_if_needed && is_in_limit) || is_short)) return decline();
    const Int stretch = goes_in_rounds ? stretch_of(scan) : 1;
    return stretch > 1 ? in_rounds(b, *scan, stretch) : as_loop(b, *scan, scan.node().types());
  }

 private:
  /// How many steps go into one round. It is 1 unless rounds save copying.
  static Int stretch_of(Match<Scan> scan) {
    constexpr Int shortest = 64;
    if (!scan->steps().is_fixed() || scan->steps().fixed() < shortest) return 1;
    Size copied = 0;
    for (const Value each : scan->sequences + scan.node().results().from(scan->carried.length()))
      copied = copied + element_count(each.shape());
    if (copied.in_example() <= most_copied) return 1;
    const Int steps = scan->steps().fixed(), root = detail::truncate(std::sqrt(static_cast<double>(steps)));
    for (Int stretch = root; stretch > root / 2; --stretch) {
      if (steps % stretch == 0) return stretch;
    }
    return root;
  }

  Values in_rounds(Builder<emits> b, const ScanArgs& scan, Int stretch) const {
    const Int steps = scan.steps().fixed(), done = steps - steps % stretch, carried = scan.carried.length();
    ScanArgs rounds{std::make_shared<Graph>(), scan.carried, {}, scan.captured, scan.dim};
    ScanArgs round{std::make_shared<Graph>(clone(*scan.body)), {}, {}, {}, scan.dim};
    Graph& body = *rounds.body;
    for (const Value each : scan.carried) round.carried.push_back(body.add_input("carried", each.type()));
    for (const Value each : scan.sequences) {
      const Shape shape = each.shape().with(scan.dim, stretch);
      rounds.sequences.push_back(
          reshape(b, slice(b, each, scan.dim, 0, done), shape.inserting(scan.dim, done / stretch)));
      round.sequences.push_back(body.add_input("stretch", {each.dtype(), shape}));
    }
    for (const Value each : scan.captured) round.captured.push_back(body.add_input("captured", each.type()));
    for (const Value output : Builder<emits>(body).make_all<Scan>(round)) body.add_output(output);

    // As a scan, the rounds would look short enough to unroll.
    Values results = only_if_needed ? as_loop(b, rounds, Scan::infer(rounds)) : b.make_all<Scan>(rounds);
    for (Int i = carried; i < results.length(); ++i) results[i] = merge_axes(b, results[i], scan.dim, scan.dim + 2);
    if (done == steps) return results;
    ScanArgs rest{std::make_shared<Graph>(clone(*scan.body)), results.first(carried), {}, scan.captured, scan.dim};
    for (const Value each : scan.sequences) rest.sequences.push_back(slice(b, each, scan.dim, done, steps - done));
    Values last = b.make_all<Scan>(rest);
    for (Int i = carried; i < last.length(); ++i) last[i] = cat(b, {results[i], last[i]}, scan.dim);
    return last;
  }

  static Values as_loop(Builder<emits> b, const ScanArgs& scan, const Types& results) {
    Values start = Values{b.integers({0})} + scan.carried;
    for (const Type& type : results.from(scan.carried.length())) start.push_back(full(b, type.shape, 0, type.dtype));
    start.append(scan.sequences + scan.captured);
    const WhileLoopArgs loop{with_inputs(start), with_inputs(start), start};
    const Builder<emits> test(*loop.cond_graph);
    const Value steps = number(test, scan.steps(), DType::Int32);
    loop.cond_graph->add_output(less(test, loop.cond_graph->inputs()[0], steps));
    add_step(*loop.body_graph, scan, results.length());
    return b.make_all<WhileLoop>(loop).from(1).first(results.length());
  }

  static Subgraph with_inputs(const Values& like) {
    Subgraph graph = std::make_shared<Graph>();
    for (const Value each : like) graph->add_input(detail::text({"arg", graph->inputs().size()}), each.type());
    return graph;
  }

  static void add_step(Graph& body, const ScanArgs& scan, Int results) {
    const Builder<emits> b(body);
    const Value step = body.inputs()[0];
    const Values state = body.inputs().from(1).first(results), unchanged = body.inputs().from(1 + results);
    Values inputs = state.first(scan.carried.length());
    for (const Value sequence : unchanged.first(scan.sequences.length()))
      inputs.push_back(squeeze(b, gather(b, sequence, scan.dim, step), scan.dim));
    Values next = detail::Inliner(b, *scan.body)(inputs + unchanged.from(scan.sequences.length()));
    for (Int i = scan.carried.length(); i < results; ++i)
      next[i] = b.make<Scatter>({state[i], scan.dim, step, unsqueeze(b, next[i], scan.dim)});
    for (const Value output : Values{add(b, step, 1)} + next + unchanged) body.add_output(output);
  }
};

}  // namespace lowering
