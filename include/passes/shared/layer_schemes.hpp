// The user's choice of a scheme for some modules.
#pragma once

#include <lowering/ir/graph.hpp>

namespace lowering {

/// How a module is quantized.
enum class Scheme : std::uint8_t {
  Float,
  Int8,
  Int16,
  DynamicInt8,
  DynamicInt4,
  WeightsInt8,
  WeightsInt4,
  WeightsFloat16
};

/// A scheme for the modules that a pattern names.
struct LayerScheme {
  std::string pattern;  ///< a module as PyTorch names it, with all inside it. `*` is any text, and `?` any letter.
  Scheme scheme = Scheme::Float;
};

/// The schemes for modules. If several patterns match a module, the last one counts.
using LayerSchemes = List<LayerScheme>;

namespace detail {

/// Whether `pattern` matches `module`, or a part of it that ends before a dot.
inline bool names_module(std::string_view pattern, std::string_view module) {
  const Int length = std::ssize(module);
  auto matched = List<char>::of_length(length + 1);  // by the length of a prefix
  matched[0] = 1;
  for (const char wanted : pattern) {
    auto longer = List<char>::of_length(length + 1);
    for (Int end = 0; end <= length; ++end) {
      const bool fits = end > 0 && (wanted == '?' || wanted == module[static_cast<std::size_t>(end - 1)]);
      const bool holds =
          wanted == '*' ? matched[end] != 0 || (end > 0 && longer[end - 1] != 0) : fits && matched[end - 1] != 0;
      longer[end] = holds ? 1 : 0;
    }
    matched = longer;
  }
  for (Int end = 0; end < length; ++end) {
    if (matched[end] != 0 && module[static_cast<std::size_t>(end)] == '.') return true;
  }
  return matched[length] != 0;
}

inline std::string_view module_of(const Node& node) {
  return node.source() ? std::string_view(node.source()->module) : std::string_view();
}

inline std::optional<Scheme> scheme_of(const Node& node, const LayerSchemes& layers) {
  for (Int i = layers.length() - 1; i >= 0; --i) {
    if (names_module(layers[i].pattern, module_of(node))) return layers[i].scheme;
  }
  return std::nullopt;
}

enum class SchemeKind : std::uint8_t { Float, Calibrated, Dynamic, Weights };

struct SchemeFacts {
  std::string_view name;
  SchemeKind kind;
  DType storage;
};

inline constexpr std::array<SchemeFacts, 8> scheme_facts{{{"float", SchemeKind::Float, DType::Float32},
                                                          {"int8", SchemeKind::Calibrated, DType::Int8},
                                                          {"int16", SchemeKind::Calibrated, DType::Int16},
                                                          {"dynamic-int8", SchemeKind::Dynamic, DType::Int8},
                                                          {"dynamic-int4", SchemeKind::Dynamic, DType::Int4},
                                                          {"weights-int8", SchemeKind::Weights, DType::Int8},
                                                          {"weights-int4", SchemeKind::Weights, DType::Int4},
                                                          {"weights-float16", SchemeKind::Weights, DType::Float16}}};

inline const SchemeFacts& facts(Scheme scheme) { return scheme_facts.at(static_cast<std::size_t>(scheme)); }

inline bool has_kind(const LayerSchemes& layers, SchemeKind kind) {
  return std::any_of(layers.begin(), layers.end(),
                     [&](const LayerScheme& each) { return facts(each.scheme).kind == kind; });
}

/// What a pass of this kind rounds a node to: `usual`, unless a pattern matches. Float32 if it leaves it alone.
inline DType storage_for(const Node& node, const LayerSchemes& layers, SchemeKind kind, DType usual) {
  const std::optional<Scheme> scheme = scheme_of(node, layers);
  if (!scheme) return usual;
  return facts(*scheme).kind == kind ? facts(*scheme).storage : DType::Float32;
}

/// For a weight that several nodes read, the widest that any of them asks for.
inline DType storage_for(const Nodes& readers, const LayerSchemes& layers, SchemeKind kind, DType usual) {
  DType widest = storage_for(*readers[0], layers, kind, usual);
  for (const Node* reader : readers) {
    const DType storage = storage_for(*reader, layers, kind, usual);
    if (bits_of(storage) > bits_of(widest)) widest = storage;
  }
  return widest;
}

}  // namespace detail

/// As the command spells it: "float", "int8", "dynamic-int4" and so on. Empty for any other text.
inline std::optional<Scheme> scheme_named(std::string_view name) {
  for (std::size_t i = 0; i < detail::scheme_facts.size(); ++i) {
    if (detail::scheme_facts.at(i).name == name) return static_cast<Scheme>(i);
  }
  return std::nullopt;
}

}  // namespace lowering
