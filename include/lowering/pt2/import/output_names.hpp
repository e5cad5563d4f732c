// The keys and field names under which a program returns its results.
#pragma once

#include <lowering/pt2/archive/json.hpp>

namespace lowering::detail {

/// Reads the tree of dictionaries, records and tuples that PyTorch has flattened.
class OutputNames {
 public:
  /// One for each flattened result, such as "boxes" or "hidden_states_0". It is empty if only tuples hold the result.
  /// A conversion can do without names, so there are none if the tree is in a form that is not known.
  static List<std::string> of(const Json& module) {
    OutputNames names(module);
    try {
      const Json signature = module["module_call_graph"].items().front()["signature"];
      names.visit(parsed(signature["out_spec"].string()).root().items().back(), "");
    } catch (const Error&) {
      return {};
    }
    return std::move(names.leaves_);
  }

 private:
  explicit OutputNames(const Json& module) : module_(module) {}

  static JsonDocument parsed(std::string_view json) {
    const ByteSpan bytes = std::as_bytes(std::span(json));
    return {MemoryStorage({bytes.begin(), bytes.end()}), "out_spec"};
  }

  static List<std::string> words_in(const Json& list) {
    List<std::string> words;
    for (const Json& key : list.items()) {
      if (key.is_string()) words.emplace_back(key.string());
      if (key.is_integer()) words.push_back(std::to_string(key.integer()));
    }
    return words;
  }

  /// A named tuple has the name of its type, a dictionary its keys, and a dataclass a list that begins with its fields.
  List<std::string> keys_of(const Json& tree) const {
    const std::optional<Json> context = tree.find("context");
    if (!context || !context->is_string()) return {};
    if (tree["type"].string() == "collections.namedtuple") {
      const std::optional<Json> known = module_.find("treespec_namedtuple_fields");
      const std::optional<Json> fields = known ? known->find(context->string()) : std::nullopt;
      return fields ? words_in((*fields)["field_names"]) : List<std::string>{};
    }
    if (!context->string().starts_with('[')) return {};
    const JsonDocument document = parsed(context->string());
    const List<Json> items = document.root().items();
    return words_in(!items.empty() && items[0].is_list() ? items[0] : document.root());
  }

  void visit(const Json& tree, const std::string& path) {
    if (!tree.find("type")) return leaves_.push_back(path);
    const List<Json> children = tree["children_spec"].items();
    const List<std::string> keys = keys_of(tree);
    for (Int i = 0; i < children.length(); ++i) {
      if (keys.size() == children.size()) {
        visit(children[i], path.empty() ? keys[i] : path + "_" + keys[i]);
      } else {
        visit(children[i], path.empty() ? path : text({path, "_", i}));
      }
    }
  }

  Json module_;
  List<std::string> leaves_;
};

}  // namespace lowering::detail
