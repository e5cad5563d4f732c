// serialize<Backend>(graph, sink): the one template that writes every format.
//
// A backend has:
//   using accepts = Set<...>;                         the ops that it can write
//   using Writer = ...;                               what its encoders write to
//   static void encode(Match<Op>, Writer&);           for each of those ops
//   static constexpr const char* identifier;          four letters
//   static Root build(const Job<Writer>&);            the root table, as a wire struct
//
// If the format marks a file whose weights lie behind the FlatBuffer, Root has `void note_external_weights()`.
// A backend may also have `static Requirements requirements_of(const Root&)`. One whose file is more than a FlatBuffer
// with blobs in its fields has `static FileLayout lay_out(const Root&)`. One that writes WriteOptions::metadata says
// `static constexpr bool holds_metadata = true`, and may end the file in `static Bytes trailer_of(metadata, Int
// start)`.
#pragma once

#include <lowering/ir/acceptance.hpp>

#include "model_metadata.hpp"
#include "sink.hpp"
#include "wire.hpp"

namespace lowering {

/// A diagnosis: a backend accepts an op that it cannot write.
template <class...>
struct MissingEncoder;
/// Names the op that has no encoder.
template <class>
struct AddAnEncodeOverloadFor;
/// Names the backend that accepts it.
template <class>
struct OrRemoveItFromTheAcceptsOf;

/// What a user can ask of the serializer.
struct WriteOptions {
  bool state_as_variables = false;      ///< keep updated buffers inside the model, where the format can
  Int largest_flatbuffer = 0x7fffffff;  ///< past this size, weights lie behind the FlatBuffer instead of in it
  Int threads = 2;
  Progress progress = {};
  List<std::string> vela = {"vela"};  ///< for Ethos-U in a .pte: the program to start, and options beside ours
  ModelMetadata metadata = {};
};

/// What a file asks of the device that runs it, where its format tells.
struct Requirements {
  List<std::string> profiles = {}, extensions = {};  ///< of TOSA
  List<std::string> kernels = {};                    ///< to register with the interpreter
  std::optional<Int> arena_bytes = {};               ///< to set aside for the runtime
  List<std::string> delegates = {};                  ///< to link into ExecuTorch
  std::string oldest_runtime = {};                   ///< the first release that runs it
  std::optional<Int> tensor_bytes =
      {};                     ///< the part of the arena that tensors take, where it also holds the runtime's records
  Int variables = 0;          ///< how many the runtime must be told to make
  Int npu_scratch_bytes = 0;  ///< for the NPU, beside the arena
  bool needs_interpreter = false;  ///< since LiteRT's CompiledModel could not size the outputs
};

/// What the serializer wrote.
struct Written {
  Int bytes = 0;
  bool weights_are_external = false;
  Requirements requirements = {};
  List<std::string> notes = {};  ///< for the user
};

/// A file that starts with `head`, and has the blobs behind it.
struct FileLayout {
  Bytes head;
  Ints offsets;  ///< of each blob
  Int bytes = 0;
};

/// What a backend builds its tables from.
template <class Writer>
struct Job {
  List<EntryPoint> entries;
  const WriteOptions* options;
  Blobs* blobs;
  void (*encode)(const Node&, Writer&);  ///< calls the encoder of any node but an input or a constant
};

namespace detail {

/// `starts_alike` is whether each program that has a buffer of that name gives it the same initial value.
inline void require_fit_for_variable(const Graph& graph, const State& state, bool starts_alike) {
  const std::string& name = graph.input_name(state.input);
  require(!graph.inputs()[state.input].type().quantization,
          {"the buffer ", name, " is quantized, and cannot be a variable"});
  require(starts_alike,
          {"the programs share the buffer ", name, ", but start it differently; reset it before each export"});
}

template <class Backend, class Op>
void encode_as(const Node& node, typename Backend::Writer& writer) {
  if constexpr (requires { Backend::encode(Match<Op>(node), writer); }) {
    Backend::encode(Match<Op>(node), writer);
  } else {
    [[maybe_unused]] const MissingEncoder<AddAnEncodeOverloadFor<Op>, OrRemoveItFromTheAcceptsOf<Backend>> mistake;
  }
}

template <class Backend, class... Ops>
constexpr auto encoders_of(Set<Ops...>) {
  return std::array{&encode_as<Backend, Ops>...};
}

template <class Backend>
void encode(const Node& node, typename Backend::Writer& writer) {
  static constexpr auto encoders = encoders_of<Backend>(Flat<typename Backend::accepts>{});
  const std::size_t index = position_of_op(items_of<typename Backend::accepts>, node);
  try {
    encoders[index](node, writer);
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    if (!error.problems().empty()) throw;  // from a subgraph, whose node is the one to name
    require_no_problems({node.problem(error.what())});
  }
}

template <class Root>
decltype(auto) with_external_weights(const Root& root) {
  if constexpr (requires(Root copy) { copy.note_external_weights(); }) {
    Root copy = root;
    copy.note_external_weights();
    return copy;
  } else {
    return root;
  }
}

/// Lays the blobs out behind `metadata`, points its fields at them, and returns their offsets and then the file's size.
Ints place_blobs(Bytes& metadata, const List<wire::Writer::Patch>& patches, const Blobs& blobs, bool external);

void stream_file(const FileLayout& file, bool length_prefix, const Blobs& blobs, Sink& sink,
                 const WriteOptions& options);

}  // namespace detail

/// Writes a wire struct as a FlatBuffer, and the blobs that it refers to.
template <class Root>
Written write_flatbuffer(const Root& root, const char* identifier, const Blobs& blobs, Sink& sink,
                         const WriteOptions& options = {}) {
  for (bool external = false;; external = true) {
    wire::Writer writer(blobs, external);
    Bytes metadata =
        external ? writer.finish(detail::with_external_weights(root), identifier) : writer.finish(root, identifier);
    const Ints offsets = detail::place_blobs(metadata, writer.patches(), blobs, external);
    if (!external && offsets.back() >= options.largest_flatbuffer) continue;
    detail::stream_file({std::move(metadata), offsets, offsets.back()}, !external, blobs, sink, options);
    return {offsets.back(), external};
  }
}

/// A wire struct that refers to no blob, as a FlatBuffer in memory.
template <class Root>
Bytes flatbuffer_of(const Root& root, const char* identifier) {
  const Blobs none;
  return wire::Writer(none, false).finish(root, identifier);
}

/// The job of a backend that writes one region of another's file. They share the blobs.
template <class Backend, class OuterWriter>
Job<typename Backend::Writer> inner_job(const Graph& region, const Job<OuterWriter>& outer) {
  return {{{"region", &region}}, outer.options, outer.blobs, &detail::encode<Backend>};
}

/// The root table that serialize() writes, for a file that is to hold more. Its constants are added to `blobs`.
template <class Backend>
auto build_root(const List<EntryPoint>& entries, Blobs& blobs, const WriteOptions& options = {}) {
  for (const EntryPoint& entry : entries) {
    detail::require_no_problems(detail::problems_of(*entry.graph, detail::acceptance_of<Backend>));
    blobs.depend_on(entry.graph->provenance().weights);
  }
  return Backend::build(Job<typename Backend::Writer>{entries, &options, &blobs, &detail::encode<Backend>});
}

/// The graphs must have been lowered for the backend. Anything else is refused, never lowered here.
template <class Backend>
Written serialize(const List<EntryPoint>& entries, Sink& whole, const WriteOptions& options = {}) {
  constexpr bool holds_metadata = requires { requires Backend::holds_metadata; };
  detail::require_usage(holds_metadata || options.metadata.empty(),
                        {"this format has no place for labels, a name, a version or a normalization"});
  detail::TrailerSink sink(whole);
  if constexpr (requires { &Backend::trailer_of; })
    sink.trailer_at = [&](Int start) { return Backend::trailer_of(options.metadata, start); };
  Blobs blobs;
  const auto root = build_root<Backend>(entries, blobs, options);
  Written written;
  if constexpr (requires { Backend::lay_out(root); }) {
    const FileLayout file = Backend::lay_out(root);
    detail::stream_file(file, false, blobs, sink, options);
    written.bytes = file.bytes;
  } else {
    written = write_flatbuffer(root, Backend::identifier, blobs, sink, options);
  }
  written.bytes += sink.trailer_bytes();
  if constexpr (requires { Backend::requirements_of(root); }) written.requirements = Backend::requirements_of(root);
  return written;
}

template <class Backend>
Written serialize(const Graph& graph, Sink& sink, const WriteOptions& options = {}) {
  return serialize<Backend>({{"serving_default", &graph}}, sink, options);
}

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "serialize-inl.hpp"
#endif
