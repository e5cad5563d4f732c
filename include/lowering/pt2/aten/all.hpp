// The operators that lowering imports. To add one, give it a spelling in its family's header.
#pragma once

#include "convolutions.hpp"
#include "indexing.hpp"
#include "norms.hpp"
#include "pools.hpp"
#include "recurrent.hpp"
#include "reductions.hpp"
#include "resizing.hpp"
#include "strided.hpp"

namespace lowering {

/// A host adds its own operators to this.
inline Registry aten_registry() {
  using namespace detail::aten;
  Registry registry;
  add_elementwise(registry);
  add_activations(registry);
  add_views(registry);
  add_strided(registry);
  add_assembly(registry);
  add_factories(registry);
  add_indexing(registry);
  add_reductions(registry);
  add_matrices(registry);
  add_recurrent(registry);
  add_convolutions(registry);
  add_pools(registry);
  add_resizing(registry);
  add_norms(registry);
  registry.add<QuantizePerTensor>("quantized_decomposed::quantize_per_tensor");
  registry.add<DequantizePerTensor>("quantized_decomposed::dequantize_per_tensor");
  registry.add<QuantizePerChannel>("quantized_decomposed::quantize_per_channel");
  registry.add<DequantizePerChannel>("quantized_decomposed::dequantize_per_channel");
  return registry;
}

}  // namespace lowering
