// The operators that lowering imports. To add one, give it a spelling in its family's header.
#pragma once

#include "affine_quantization.hpp"
#include "bit_casts.hpp"
#include "bits.hpp"
#include "convolutions.hpp"
#include "detection.hpp"
#include "einsum.hpp"
#include "embeddings.hpp"
#include "experts.hpp"
#include "fake_quantization.hpp"
#include "llama.hpp"
#include "losses.hpp"
#include "norms.hpp"
#include "orthogonal.hpp"
#include "padding.hpp"
#include "patches.hpp"
#include "pointwise.hpp"
#include "pools.hpp"
#include "random.hpp"
#include "recurrent.hpp"
#include "refusals.hpp"
#include "sampling.hpp"
#include "scans.hpp"
#include "selecting.hpp"
#include "spectrograms.hpp"
#include "strided.hpp"

namespace lowering {

template <class Deferred>
Registry aten_registry() {
  using namespace detail::aten;
  Registry registry;
  add_elementwise(registry);
  add_pointwise(registry);
  add_functions(registry);
  add_division(registry);
  add_bits(registry);
  add_activations(registry);
  add_views(registry);
  add_arranging_views(registry);
  add_strided(registry);
  add_assembly(registry);
  add_stacking(registry);
  add_padding(registry);
  add_diagonals(registry);
  add_factories(registry);
  add_indexing(registry);
  add_scatters(registry);
  add_embeddings(registry);
  add_searching(registry);
  add_sorting(registry);
  add_reductions(registry);
  add_scans(registry);
  add_distances(registry);
  add_matrices(registry);
  add_experts(registry);
  add_einsum(registry);
  add_recurrent(registry);
  add_convolutions(registry);
  add_pools(registry);
  add_patches(registry);
  add_resizing(registry);
  add_sampling(registry);
  add_norms(registry);
  add_losses(registry);
  add_affine_quantization(registry);
  add_fake_quantization(registry);
  add_selecting(registry);
  add_detection(registry);
  add_bit_casts(registry);
  add_complex_numbers(registry);
  add_fourier(registry);
  add_spectrograms(registry);
  add_random(registry);
  add_elimination(registry);
  add_orthogonal_factorizations(registry);
  add_llama(registry);
  add_refusals(registry);
  registry.add<QuantizePerTensor>("quantized_decomposed::quantize_per_tensor");
  registry.add<DequantizePerTensor>("quantized_decomposed::dequantize_per_tensor");
  registry.add<QuantizePerChannel>("quantized_decomposed::quantize_per_channel");
  registry.add<DequantizePerChannel>("quantized_decomposed::dequantize_per_channel");
  registry.take_initializers_as_defaults();
  return registry;
}

}  // namespace lowering
