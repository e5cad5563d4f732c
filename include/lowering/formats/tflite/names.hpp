// Makes the names of tensors unique in the whole file, which tools that edit models rely on.
#pragma once

#include <lowering/support/dictionary.hpp>

#include "schema.hpp"

namespace lowering::detail::tflite {

/// The ends of the signatures have the first choice. A later tensor of the same name gets its subgraph's in front.
inline void make_names_unique(Model& model) {
  detail::Dictionary<std::string_view, const Tensor*> owners;
  for (const SubGraph& subgraph : model.subgraphs) owners.reserve(subgraph.tensors.length());
  const auto claim = [&](const SubGraph& subgraph, Tensor& tensor) {
    if (owners.insert(tensor.name, &tensor)) return;
    const std::string wanted = tensor.name;
    for (Int attempt = 0; !owners.insert(tensor.name, &tensor) && owners[tensor.name] != &tensor; ++attempt)
      tensor.name = detail::text({subgraph.name, "/", wanted, attempt > 0 ? "_" + std::to_string(attempt) : ""});
  };
  for (const SignatureDef& signature : model.signature_defs) {
    SubGraph& subgraph = model.subgraphs[signature.subgraph_index];
    for (const int32_t end : subgraph.inputs + subgraph.outputs) claim(subgraph, subgraph.tensors[end]);
  }
  for (SubGraph& subgraph : model.subgraphs) {
    for (Tensor& tensor : subgraph.tensors) claim(subgraph, tensor);
  }
}

}  // namespace lowering::detail::tflite
