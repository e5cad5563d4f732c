// Gives the arguments that an archive leaves out PyTorch's defaults, or refuses where those are not known.
#pragma once

#include <lowering/pt2/registry.hpp>

#include "arguments.hpp"
#include "operator_schema.hpp"

namespace lowering::detail {

inline bool is_given(std::string_view name, const List<Json>& inputs) {
  return std::any_of(inputs.begin(), inputs.end(), [&](const Json& input) { return input["name"].string() == name; });
}

/// The only default that a tensor can have is None.
inline bool needs_no_default(const Field& field) {
  return field.as<Value>() != nullptr || field.as<OptionalValue>() != nullptr || field.as<NoEffect>() != nullptr;
}

inline void require_all_given(const List<Json>& inputs, const Fields& fields) {
  for (const Field& field : fields) {
    require(needs_no_default(field) || is_given(field.name, inputs),
            {"the archive leaves its argument '", field.name, "' at a default that is not known here; ",
             "give Registry::add the operator's schema, as in \"lib::op(Tensor x, float beta=1.0) -> Tensor\""});
  }
}

/// A field that the schema does not have keeps its initializer.
inline void read_omitted_arguments(const Spelling& spelling, const List<Json>& inputs, const Fields& fields,
                                   const Scope& scope, AnyBuilder b) {
  if (spelling.schema.empty()) return spelling.initializers_are_defaults ? void() : require_all_given(inputs, fields);
  for (const auto& [name, given_as] : read_operator_schema(spelling.schema).arguments) {
    if (is_given(name, inputs)) continue;
    const Field& field = field_called(name, fields);
    if (needs_no_default(field)) continue;
    require(!given_as.empty(),
            {"the archive leaves out its argument '", name, "', and its schema has no default that can be read"});
    const ByteSpan json = std::as_bytes(std::span(given_as));
    const JsonDocument argument(MemoryStorage({json.begin(), json.end()}), name);
    field.pointer.visit(ArgumentReader(scope, b, argument.root(), name));
  }
}

}  // namespace lowering::detail
