// Operators that no file can hold, with what to do instead.
#pragma once

#include <lowering/pt2/registry.hpp>

namespace lowering::detail::aten {

template <class Deferred = void>
void add_refusals(Registry& r) {
  r.refuse(
      "rand rand_like randn randn_like randint randint_like randperm random bernoulli binomial multinomial normal "
      "normal_functional uniform exponential poisson cauchy geometric log_normal _standard_gamma _sample_dirichlet",
      "it is random; draw the numbers outside the model, and pass them in as an input");
  r.refuse(
      "chain_matmul linalg_multi_dot matrix_power linalg_matrix_power vander linalg_vander "
      "norm_except_dim pad_sequence flatten_dense_tensors unflatten_dense_tensors log_sigmoid_forward nll_loss_forward "
      "nll_loss2d_forward multilabel_margin_loss_forward",
      "PyTorch can write it in operators that convert; export after run_decompositions()");
  r.refuse("unique_dim", "it would have to sort whole slices; give each one number, and take the unique ones of those");
  r.refuse("bincount", "the size of its result has no bound; use torch.histc, or index_add into zeros");
  r.refuse(
      "_linalg_svd linalg_svd linalg_svdvals svd nuclear_norm linalg_eig linalg_eigh _linalg_eigh linalg_qr linalg_inv "
      "linalg_inv_ex inverse linalg_pinv linalg_solve _linalg_solve_ex linalg_cholesky linalg_cholesky_ex linalg_det "
      "_linalg_det linalg_lstsq",
      "no target can factorize a matrix; compute it outside the model");
}

}  // namespace lowering::detail::aten
