// One node of an archive's graph, and what all nodes of a program share.
#pragma once

#include <lowering/pt2/registry.hpp>

#include "arguments.hpp"

namespace lowering::detail {

/// What all graphs of one program share.
struct ImportState {
  const Registry* registry;
  Symbols symbols;
  const Graph* program = nullptr;
  List<Problem> problems = {};
  Provenance provenance = {};
};

struct Invocation {
  List<Json> inputs, outputs;
  std::string_view name;
  List<std::string_view> results;  ///< the tensors among the outputs
  AnyBuilder b;

  List<Json> arguments() const {
    List<Json> all;
    for (const Json& input : inputs) all.push_back(input["arg"]);
    return all;
  }

  std::string_view first_operand() const {
    const List<std::string_view> operands = tensor_names(arguments());
    require(!operands.empty(), {"it has no operand"});
    return operands[0];
  }
};

inline Types recorded_types(const Invocation& call, const Scope& scope) {
  Types types;
  for (const std::string_view result : call.results) types.push_back(scope.symbols().result_type(scope.record(result)));
  return types;
}

/// Compares our result types with those that PyTorch recorded. A size that PyTorch has left open takes our value.
inline void check_results(const Types& recorded, const Values& values, Symbols& symbols) {
  require(values.size() == recorded.size(), {"PyTorch has ", recorded.size(), " results, but we have ", values.size()});
  for (Int i = 0; i < values.length(); ++i) {
    Type wanted = recorded[i];
    for (Int axis = 0; axis < std::min(wanted.rank(), values[i].rank()); ++axis) {
      if (!is_open(wanted.shape[axis])) continue;
      require(!is_open(values[i].size(axis)), {"the size of its result depends on the data"});
      symbols.define(name_of_open(wanted.shape[axis]), values[i].size(axis));
      wanted.shape[axis] = values[i].size(axis);
    }
    require(equal_in_example(values[i].type(), wanted),
            {"PyTorch's result is ", wanted, ", but ours would be ", values[i].type()});
  }
}

inline void define_results(const Invocation& call, const Values& values, Scope& scope) {
  check_results(recorded_types(call, scope), values, scope.symbols());
  for (Int i = 0; i < values.length(); ++i) {
    require(!scope.is_complex(call.results[i]), {"its result cannot be complex; return view_as_real() of it"});
    scope.define(call.results[i], scope.aliases().fresh(values[i]));
  }
}

}  // namespace lowering::detail
