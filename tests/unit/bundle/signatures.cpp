#include <lowering/bundle/convert.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

void add_state(Graph& graph, Value after, double initial) {
  const Int index = graph.states().length();
  graph.add_state(
      {2 + index, 1 + index,
       Tensor(after.dtype(), fixed(after.shape()), Reals::filled(element_count(after.shape()).fixed(), initial))});
  graph.add_output(after);
}

/// Writes its tokens into a cache of 8 positions, and gives the cache's sum. It also counts, as transformers does.
NamedGraph program(Int tokens, double in_cache = 0, bool reads_counter = false) {
  Graph graph;
  const AnyBuilder b(graph);
  const Value ids = b.input("ids", {1, tokens}, DType::Int64), positions = b.input("positions", {tokens}, DType::Int64);
  const Value cache = b.input("cache", {1, 1, 8, 1}), counter = b.input("counter", {1});
  const Value written =
      b.make<Scatter>({cache, 2, positions, reshape(b, cast(b, ids, DType::Float32), {1, 1, tokens, 1})});
  const Value sum = b.make<Expand>({reshape(b, b.make<Sum>({written, {2}}), {1, 1, 1}), {1, tokens, 1}});
  b.output(reads_counter ? add(b, sum, counter) : sum);
  add_state(graph, written, in_cache);
  add_state(graph, add(b, counter, 1), static_cast<double>(tokens - 1));
  return {"program", std::move(graph)};
}

List<NamedGraph> pair(NamedGraph first, NamedGraph second) {
  List<NamedGraph> both;
  both.push_back(std::move(first));
  both.push_back(std::move(second));
  return both;
}

std::string refusal_of(NamedGraph first, NamedGraph second) {
  try {
    litertlm::as_signatures(pair(std::move(first), std::move(second)));
  } catch (const Error& error) {
    return error.what();
  }
  return "none";
}

TEST_CASE("state is dropped only if no program reads it") {
  const bool is_read = GENERATE(false, true);
  List<NamedGraph> programs = pair(program(3), program(1, 0, is_read));
  share_state(programs);
  for (const NamedGraph& each : programs) CHECK(each.graph.states().length() == (is_read ? 2 : 1));
}

TEST_CASE("shared state goes by the name of its buffer") {
  List<NamedGraph> programs = pair(program(3), program(1));
  programs[0].graph.set_provenance({.buffers = {"layer.keys", "layer.count"}});
  share_state(programs);
  CHECK(programs[0].graph.input_name(2) == "layer.keys");
}

TEST_CASE("a prefill puts its padding behind the prompt, and gives only the caches") {
  litertlm::Signatures signatures = litertlm::as_signatures(pair(program(1), program(3)));
  for (const Int i : {0, 1}) run(signatures.ends[i], signatures.programs[i].graph);
  CHECK(signatures.max_tokens == 6);
  const auto& [name, prefill] = signatures.programs[0];
  CHECK(name == "prefill_3");
  CHECK(prefill.outputs()[0].name == "kv_cache_k_0");
  const Tensors inputs{Tensor(DType::Int32, {1, 3}, {5, 6, 0}), Tensor(DType::Int32, {3}, {1, 2, 0}),
                       Tensor(DType::Float32, {1, 1, 8, 1}, {4, 0, 0, 0, 0, 0, 0, 0})};
  const Tensors caches = interpret(prefill, inputs);
  CHECK(caches[0].reals() == Reals{4, 5, 6, 0, 0, 0, 0, 0});

  const Graph& decode = signatures.programs[1].graph;
  CHECK(decode.outputs()[0].name == "logits");
  CHECK(interpret(decode, {Tensor(DType::Int32, {1, 1}, {7}), Tensor(DType::Int32, {1}, {3}), caches[0]})[0].real(0) ==
        22);
}

TEST_CASE("state that is no cache is kept if the only program takes one token, which is never padded") {
  List<NamedGraph> programs;
  programs.push_back(program(1, 0, true));
  const litertlm::Signatures signatures = litertlm::as_signatures(std::move(programs));
  CHECK(signatures.programs[0].name == "prefill_1");
  CHECK(signatures.states[0].position_axis == 2);
  CHECK(signatures.states[1].name == "kv_cache_s_1");
}

TEST_CASE("programs that LiteRT-LM would run wrongly are refused") {
  const auto says = [](const std::string& refusal, const char* words) {
    return refusal.find(words) != std::string::npos;
  };
  CHECK(says(refusal_of(program(3), program(2)), "takes one token"));
  CHECK(says(refusal_of(program(1), program(1)), "two of the programs"));
  CHECK(says(refusal_of(program(8), program(1)), "no room"));
  CHECK(says(refusal_of(program(3, 1), program(1)), "is not empty"));
  CHECK(says(refusal_of(program(3), program(1, 0, true)), "counter is not a cache"));
}

}  // namespace
}  // namespace lowering
