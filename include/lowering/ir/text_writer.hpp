// The whole of a graph as text, which parse_graph() reads back. docs/graph-text.md has the format.
//
// to_string() prints the same, but leaves out what a reader can do without: large constants, scales and symbols.
#pragma once

#include <algorithm>
#include <charconv>
#include <map>

#include "print.hpp"

namespace lowering {

namespace detail {

inline constexpr Int text_version = 1;

inline bool is_identifier(std::string_view name) {
  return !name.empty() && (name[0] < '0' || name[0] > '9') && std::all_of(name.begin(), name.end(), &is_in_a_name);
}

inline std::string quoted_text(std::string_view raw) {
  std::string escaped;
  for (const char letter : raw)
    escaped += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
  return '"' + printable(escaped) + '"';
}

template <class Deferred>
class TextWriter {
 public:
  explicit TextWriter(bool elides) : elides_(elides) {}

  std::string program(const Graph& graph) {
    std::string rest = block(graph) + "\n";
    for (const State& state : graph.states())
      rest += text({"state ", state.input, " -> ", state.output, " = ", of(state.initial), "\n"});
    for (const std::string& guard : graph.provenance().guards) rest += "assumes " + quoted_text(guard) + "\n";
    for (const std::string& note : graph.provenance().notes) rest += "note " + quoted_text(note) + "\n";
    std::string said = text({"lowering ", text_version, "\n"});
    for (const auto& [name, declaration] : symbols_) said += text({"symbol ", name, " = ", declaration, "\n"});
    return said + rest;
  }

 private:
  /// Nodes are numbered afresh, so that equal graphs have equal texts.
  std::string block(const Graph& graph) {
    ValueMap<std::string> outer_names = std::exchange(names_, {});
    const std::string outer_indent = std::exchange(indent_, indent_ + "  ");
    Int number = 0;
    std::string said = "graph(" + inputs(graph, number) + ") {\n";
    for (const Node* node : graph.order()) {
      if (!node->is<Input>()) said += indent_ + line(*node, number++) + "\n";
    }
    List<std::string> outputs;
    for (const auto& [name, value] : graph.outputs())
      outputs.push_back((is_identifier(name) ? name : quoted_text(name)) + "=" + of(value));
    said += indent_ + "return " + join(outputs) + "\n" + outer_indent + "}";
    names_ = std::move(outer_names);
    indent_ = outer_indent;
    return said;
  }

  std::string inputs(const Graph& graph, Int& number) {
    List<std::string> each;
    Dictionary<std::string> taken;
    for (const Value input : graph.inputs()) {
      const std::string& name = Match<Input>(input.node())->name;
      const bool goes_by_name = is_identifier(name) && taken.insert(name);
      names_[input] = "%" + (goes_by_name ? name : std::to_string(number));
      each.push_back(names_[input] + (goes_by_name ? "" : " " + quoted_text(name)) + ": " + of(input.type()));
      ++number;
    }
    return join(each);
  }

  std::string line(const Node& node, Int number) {
    List<std::string> results, arguments;
    for (const Value result : node.results()) {
      names_[result] = node.types().size() > 1 ? text({"%", number, ".", result.index()}) : text({"%", number});
      results.push_back(names_[result] + ": " + of(result.type()));
    }
    for (const Field& field : node.fields()) {
      std::string said;
      field.pointer.visit([&](const auto* pointer) { said = this->of(*pointer); });
      if (!said.empty()) arguments.push_back(text({field.name, "=", said}));
    }
    const std::string refusal = node.refusal().empty() ? "" : " refused " + quoted_text(node.refusal());
    return text({join(results), " = ", node.op().name, "(", join(arguments), ")", refusal});
  }

  // Each of these spells a field. It is empty if the field is not set.

  std::string of(Value value) { return names_[value]; }
  std::string of(const Subgraph& subgraph) { return block(*subgraph); }
  std::string of(const std::string& words) { return quoted_text(words); }
  std::string of(const Type& type) { return text({type.dtype, of(type.shape), of(type.quantization)}); }

  std::string of(const Size& size) {
    declare_symbols(size);
    return to_string(size);
  }

  std::string of(const Scalar& scalar) {
    if (scalar.dtype() == DType::Bool) return of(scalar.integer() != 0);
    if (!is_float(scalar.dtype())) return of(scalar.size());
    const std::string digits = spell(scalar.real());
    return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
  }

  std::string of(const SharedQuantization& q) {
    if (!q) return "";
    if (q->per_tensor() && q->axis == 0 && q->block_size == 1) return text({"{", *q, "}"});
    const std::string block = q->block_size == 1 ? "" : text({" block ", q->block_size});
    return text({"{", q->storage, " scales ", q->scales, " zeros ", q->zero_points, " axis ", q->axis, block, "}"});
  }

  std::string of(const LazyTensor& data) {
    constexpr Int most_when_eliding = 8;
    std::string said = text({data.dtype(), data.shape(), "{"});
    if (data.count() > 1 && data.is_splat()) return said + "all " + element(data.load_first(1), 0) + "}";
    if (elides_ && data.count() > most_when_eliding) return said + "...}";
    const Tensor values = data.load();
    for (Int i = 0; i < values.count(); ++i) said.append(i == 0 ? "" : ", ").append(element(values, i));
    return said + "}";
  }

  template <class Item>
  std::string of(const List<Item>& items) {
    List<std::string> each;
    for (const Item& item : items) {
      const std::string said = of(item);
      each.push_back(said.empty() ? "none" : said);
    }
    return spell(each);
  }

  template <class Inner>
  std::string of(const std::optional<Inner>& field) {
    return field ? of(*field) : "";
  }

  template <class Plain>
  std::string of(const Plain& field) {
    return FieldPrinter{}(&field);
  }

  /// The fewest digits that read back as the same element.
  static std::string element(const Tensor& values, Int i) {
    if (!is_float(values.dtype())) return spell(values.integer(i));
    if (values.dtype() == DType::Float64) return spell(values.real(i));
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), static_cast<float>(values.real(i))).ptr};
  }

  void declare_symbols(const Size& size) {
    for (const Term& term : size.terms()) {
      for (const auto& atom : term.factors) {
        declare_symbols(atom->left);
        declare_symbols(atom->right);
        if (atom->kind != Atom::Kind::Symbol) continue;
        require(is_identifier(atom->key), {"the size '", atom->key, "' needs a plain name to be written as text"});
        symbols_[atom->key] = text({atom->in_example, " in ", atom->range.low, "..", atom->range.high});
      }
    }
  }

  bool elides_;
  std::string indent_;
  ValueMap<std::string> names_;
  std::map<std::string, std::string> symbols_;
};

}  // namespace detail

/// The graph as text, without its source lines. With `elides`, the elements of large constants are left out too.
template <class Deferred = void>
std::string to_text(const Graph& graph, bool elides = false) {
  return detail::TextWriter<Deferred>(elides).program(graph);
}

#ifdef LOWERING_COMPILED
extern template std::string to_text<void>(const Graph&, bool);
#endif

}  // namespace lowering
