// Operators that no file can hold, with what to do instead.
#pragma once

#include "../registry.hpp"

namespace lowering::detail::aten {

template <class Deferred = void>
void add_refusals(Registry& r) {
  r.refuse(
      "rand rand_like randn randn_like randint randint_like randperm random bernoulli binomial multinomial normal "
      "normal_functional uniform exponential poisson cauchy geometric log_normal _standard_gamma _sample_dirichlet",
      "it is random; draw the numbers outside the model, and pass them in as an input");
  r.refuse("nonzero nonzero_numpy argwhere where.default",
           "the size of its result depends on the data; use torch.nonzero_static, or torch.where with three arguments");
  r.refuse("masked_select _unique _unique2 unique_dim unique_consecutive bincount",
           "the size of its result depends on the data; keep the full size, and mask what is not wanted");
  r.refuse(
      "_linalg_svd linalg_svd linalg_svdvals svd nuclear_norm linalg_eig linalg_eigh _linalg_eigh linalg_qr linalg_inv "
      "linalg_inv_ex inverse linalg_pinv linalg_solve _linalg_solve_ex linalg_cholesky linalg_cholesky_ex linalg_det "
      "_linalg_det linalg_lstsq",
      "no target can factorize a matrix; compute it outside the model");
}

}  // namespace lowering::detail::aten
