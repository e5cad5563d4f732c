"""PyTorch's own operator samples (OpInfo), each wrapped as a module.

Left out: random and uninitialised results, and the families that no edge format has kernels for.
"""

from functools import partial

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_flatten, tree_unflatten

from cases import Case, Net, Suite

FAMILIES_LEFT_OUT = ("linalg.", "fft.", "special.", "signal.", "sparse.", "jiterator", "torch.ops", "_")
KEPT_ANYWAY = ("linalg.vector_norm", "linalg.cross", "linalg.vecdot", "linalg.diagonal")
LEFT_OUT = {
    *"cholesky cholesky_inverse cholesky_solve geqrf logdet lu lu_solve lu_unpack matrix_exp ormqr pca_lowrank".split(),
    *"pinverse qr svd svd_lowrank triangular_solve digamma lgamma mvlgamma polygamma i0 igamma igammac".split(),
    *"bernoulli cauchy exponential geometric log_normal multinomial normal uniform hash_tensor nextafter frexp".split(),
    *"resize_ resize_as_ to_sparse stft istft".split(),
}
WORDS_LEFT_OUT = ("empty", "rand", "dropout", "rrelu", "fractional", "backward")
LOOSER = {"bfloat16": 1e-2, "half": 1e-3, "tan": 1e-3}  # computed in float32; sampled near a pole
WEIGHTED = ("conv", "linear", "norm", "prelu")  # their further tensors are weights, not inputs


def in_scope(op):
    if op.name in LEFT_OUT or any(word in op.name for word in WORDS_LEFT_OUT):
        return False
    return op.name.startswith(KEPT_ANYWAY) or not op.name.startswith(FAMILIES_LEFT_OUT)


def usable(sample):
    tensors = [x for x in tree_flatten((sample.input, sample.args, sample.kwargs))[0] if isinstance(x, torch.Tensor)]
    random = sample.kwargs.get("dropout_p", 0) > 0
    return not random and all(0 < x.numel() <= 20_000 for x in tensors)


def wrap(op, dtype, position):
    """The sample that lies `position` of the way through the operator's list; scalars count only if all are."""
    samples = [sample for sample in op.sample_inputs("cpu", dtype) if usable(sample)]
    samples = [s for s in samples if not isinstance(s.input, torch.Tensor) or s.input.numel() > 1] or samples
    sample = samples[int(position * len(samples))]
    leaves, structure = tree_flatten((sample.input, tuple(sample.args), sample.kwargs))
    slots = [i for i, leaf in enumerate(leaves) if isinstance(leaf, torch.Tensor)]
    weighted = any(word in op.name for word in WEIGHTED)
    fed, held = (slots[:1], slots[1:]) if weighted else (slots, [])

    def forward(module, *inputs):
        given = dict(zip(fed, inputs, strict=False)) | {i: getattr(module, f"weight_{i}") for i in held}
        first, args, kwargs = tree_unflatten([given.get(i, leaf) for i, leaf in enumerate(leaves)], structure)
        results = tree_flatten(op(first, *args, **kwargs))[0]
        return results if fed else [result + inputs[0] for result in results]  # a factory has no input of its own

    module = Net(forward, **{f"weight_{i}": leaves[i].detach().clone() for i in held})
    inputs = tuple(leaves[i].detach().contiguous().clone() for i in fed) or (torch.randn(1),)
    return Case(module.eval(), inputs, tolerance=LOOSER.get(op.name, 1e-4))


def suite(positions) -> Suite:
    """One case per operator and position, in float32, or in int32 where the operator has no float form."""
    found = {}
    for op in filter(in_scope, op_db):
        dtypes = [dtype for dtype in (torch.float32, torch.int32, torch.bool) if dtype in op.supported_dtypes("cpu")]
        name = op.full_name.replace("nn.functional.", "F.")
        for number, position in enumerate(positions if dtypes else []):
            found[f"{name}-{number}"] = partial(wrap, op, dtypes[0], position)
    return found


SUITE = suite([0.5, 0.0, 0.9])
