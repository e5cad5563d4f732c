// The importer, the passes and the serializer.
//
// An input is the JSON {"program": ..., "weights": ..., "constants": ..., "options": [target, scheme, flags]}, which
// this packs into an archive, with made-up data for the weights.
#include <lowering/compiled.hpp>
#include <lowering/convert/conversion.hpp>
#include <lowering/convert/import_file.hpp>
#include <lowering/pt2/archive/npy.hpp>
#include <passes/ends/use_channels_last_ends.hpp>

#include "mutator.hpp"
#include "support.hpp"

// After rapidjson/document.h
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

namespace lowering::fuzz {
namespace {

bool parse(const std::uint8_t* data, std::size_t size, rapidjson::Document& document) {
  constexpr std::size_t padding = 32;  // the parser reads whole vectors
  const std::string text = std::string(reinterpret_cast<const char*>(data), size) + std::string(padding, '\0');
  document.Parse<rapidjson::kParseIterativeFlag>(text.c_str());
  const auto has = [&](const char* key) { return document.HasMember(key); };
  return !document.HasParseError() && document.IsObject() && has("program") && has("weights") && has("constants");
}

std::string written(const rapidjson::Value& value) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> writer(buffer);
  value.Accept(writer);
  return {buffer.GetString(), buffer.GetSize()};
}

/// A copy whose every access is checked.
detail::JsonDocument checked(const rapidjson::Value& value) {
  const std::string words = written(value);
  return {*storage_of(reinterpret_cast<const std::uint8_t*>(words.data()), words.size()), "the input"};
}

/// Writes only the fields that our reader looks at.
class ZipWriter {
 public:
  void add(const std::string& name, const std::string& content) {
    directory_ += "PK\x01\x02" + std::string(16, '\0') + field(content.size(), 4) + field(content.size(), 4);
    directory_ += field(name.size(), 2) + std::string(12, '\0') + field(entries_.size(), 4) + name;
    entries_ += "PK\x03\x04" + std::string(26, '\0') + content;
  }

  SharedStorage finish() const {
    const std::string end =
        "PK\x05\x06" + std::string(8, '\0') + field(directory_.size(), 4) + field(entries_.size(), 6);
    const std::string whole = entries_ + directory_ + end;
    return storage_of(reinterpret_cast<const std::uint8_t*>(whole.data()), whole.size());
  }

 private:
  static std::string field(std::size_t number, std::size_t bytes) {
    return {reinterpret_cast<const char*>(&number), bytes};
  }

  std::string entries_, directory_;
};

SharedStorage archive_of(const rapidjson::Document& input) {
  constexpr std::size_t weight_bytes = 8192;
  ZipWriter zip;
  zip.add("archive_format", "pt2");
  zip.add("models/model.json", written(input["program"]));
  for (const std::string kind : {"weights", "constants"}) {
    const std::string folder = "data/" + kind + "/";
    zip.add(detail::text({folder, "model_", kind, "_config.json"}), written(input[kind.c_str()]));
    const detail::JsonDocument weights = checked(input[kind.c_str()]);
    for (const detail::Json& weight : weights.root()["config"].members()) {
      const char filling = is_float(detail::dtype_of(weight["tensor_meta"])) ? '\x3e' : '\0';  // zero is a valid index
      zip.add(folder + std::string(weight["path_name"].string()), std::string(weight_bytes, filling));
    }
  }
  return zip.finish();
}

class NullSink final : public Sink {
 public:
  void open(Int size) override { require(size < 64 << 20, {"the disk is full"}); }
  void write(Int /*offset*/, ByteSpan /*bytes*/) override {}
};

template <class Item>
const Item& choice(const List<Item>& items, Int number) {
  return items[(number & 0xffff) % items.length()];
}

/// The importer stops at a result whose shape is not the recorded one, and most changed arguments give such a shape.
/// This records the shape from its message instead, so that the node reaches the passes.
bool record_our_shape(const Problem& problem, rapidjson::Document& input) {
  const std::size_t ours = problem.reason.find("ours would be");
  if (ours == std::string::npos) return false;
  const Ints shape =
      detail::npy_shape(detail::npy_field(std::string_view(problem.reason).substr(ours), "be", '[', ']'));
  rapidjson::Value& graph = input["program"]["graph_module"]["graph"];
  const detail::JsonDocument before = checked(graph);
  for (const detail::Json& node : before.root()["nodes"].items()) {
    if (!node["target"].string().ends_with(problem.source.op)) continue;
    for (const std::string_view name : detail::tensor_names(node["outputs"].items())) {
      before.root()["tensor_values"][name]["sizes"];  // throws unless it is there
      rapidjson::Value& sizes = graph["tensor_values"][std::string(name).c_str()]["sizes"].SetArray();
      for (const Int size : shape) {
        sizes.PushBack(rapidjson::Value(rapidjson::kObjectType).AddMember("as_int", size, input.GetAllocator()),
                       input.GetAllocator());
      }
    }
  }
  return true;
}

detail::Imported import_with_repairs(rapidjson::Document& input) {
  static const Registry registry = compiled::registry();
  for (int repairs = 0;; ++repairs) {
    detail::Imported imported = detail::import_program(archive_of(input), registry, {});
    if (imported.problems.empty() || repairs == 2 || !record_our_shape(imported.problems[0], input)) return imported;
  }
}

void convert(rapidjson::Document& input) {
  static std::map<Ints, Lowering> pipelines;
  static const List<Target> targets = compiled::targets();
  require(input.HasMember("options"), {"there are no options"});
  const detail::JsonDocument given = checked(input["options"]);
  const List<detail::Json> options = given.root().items();
  require(options.size() == 3, {"the options are malformed"});
  const Target& target = choice(targets, options[0].integer());
  const List<std::optional<DType>> schemes{{}, DType::Int8, DType::Int4, DType::Float16};
  const Int flags = options[2].integer();
  LoweringOptions asked{.weights = choice(schemes, options[1].integer())};
  if ((flags & 1) != 0) asked.mask_value = -120;

  const Ints key{&target - targets.data(), static_cast<Int>(asked.weights.value_or(DType::Bool)), flags & 1};
  if (!pipelines.contains(key)) pipelines.emplace(key, target.lowering(asked));
  const Lowering& lowering = pipelines.at(key);

  detail::Imported imported = import_with_repairs(input);
  if (!imported.problems.empty()) detail::require_no_problems(detail::all_problems(imported, lowering));
  if ((flags & 2) != 0) run(UseChannelsLastEnds{{"all"}}, imported.graph);
  lowering(imported.graph);
  NullSink sink;
  target.write({{"main", &imported.graph}}, sink, {.state_as_variables = (flags & 4) != 0});
}

}  // namespace
}  // namespace lowering::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  rapidjson::Document input;
  return lowering::fuzz::parse(data, size, input) ? lowering::fuzz::attempt([&] { lowering::fuzz::convert(input); })
                                                  : 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  using namespace lowering;
  static const List<std::string> operators = compiled::registry().names();
  rapidjson::Document input;
  if (!fuzz::parse(data, size, input)) return size;
  fuzz::Mutator(input, operators, seed).change_one_thing();
  const std::string text = fuzz::written(input);
  if (text.size() > most) return size;
  std::copy(text.begin(), text.end(), data);
  return text.size();
}
