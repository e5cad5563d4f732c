// Operators that no file can hold, with what to do instead.
#pragma once

#include <lowering/pt2/registry.hpp>

namespace lowering::detail::aten {

template <class Deferred = void>
void add_refusals(Registry& r) {
  r.refuse("random binomial poisson cauchy geometric log_normal _standard_gamma _sample_dirichlet",
           "this distribution is not supported; compute it from torch.rand, or pass its numbers in as an input");
  r.refuse(
      "chain_matmul linalg_multi_dot matrix_power linalg_matrix_power vander linalg_vander "
      "norm_except_dim pad_sequence flatten_dense_tensors unflatten_dense_tensors log_sigmoid_forward nll_loss_forward "
      "nll_loss2d_forward multilabel_margin_loss_forward linalg_cond linalg_matrix_rank nuclear_norm "
      "linalg_tensorinv linalg_tensorsolve",
      "PyTorch can write it in operators that convert; export after run_decompositions()");
  r.refuse("_fused_moving_avg_obs_fq_helper_functional",
           "it makes state of an observer's ranges; save the program without run_decompositions()");
  r.refuse("unique_dim", "it would have to sort whole slices; give each one number, and take the unique ones of those");
  r.refuse("bincount", "the size of its result has no bound; use torch.histc, or index_add into zeros");
  r.refuse("linalg_eig linalg_eigvals linalg_pinv pinverse linalg_lstsq",
           "this factorization is not supported; write it with solve, qr, eigh or svd of torch.linalg");
}

}  // namespace lowering::detail::aten
