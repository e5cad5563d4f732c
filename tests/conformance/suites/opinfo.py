"""Three of the samples that PyTorch tests each of its operators with."""

import re
from functools import partial

import torch
from torch.testing._internal import common_methods_invocations as database
from torch.utils import _pytree as pytree

from cases import Case, Net, Suite, tensors_in

# Patterns for the whole name of an operator that is not tried, by the reason.
UNTRIED = {
    "its result is drawn, or not set": r""".*(empty|rand|dropout|rrelu|fractional).* | bernoulli | cauchy | exponential
        | geometric | (log_)?normal | multinomial | uniform | resize_(as_)?""",
    "it factors a matrix": r"""linalg\.(?!vector_norm|cross|vecdot|diagonal).* | cholesky(_inverse|_solve)? | geqrf
        | logdet | lu(_solve|_unpack)? | matrix_exp | ormqr | (pca|svd)_lowrank | pinverse | qr | svd
        | triangular_solve""",
    "it is a special function": r"special\..* | (di|l|mvl|poly)gamma | igammac? | i0",
    "it is about a float's bits": r"hash_tensor | nextafter | frexp",
    "the spectra suite has it": r"(fft|signal)\..* | i?stft",
    "models do not call it": r"sparse\..* | to_sparse | jiterator.* | torch\.ops.* | _.* | .*backward.*",
}
# A file computes the first two in float32, and the third has samples beside its poles.
TOLERANCES = {"half": 1e-3, "bfloat16": 1e-2, "tan": 1e-3}
SHARES_OF_THE_LIST = (0.5, 0.0, 0.9)  # where an operator's cases are taken from
MOST_ELEMENTS = 20_000


def is_tried(operator):
    return not any(re.fullmatch(pattern, operator.name, re.VERBOSE) for pattern in UNTRIED.values())


def arguments_of(sample):
    return sample.input, tuple(sample.args), sample.kwargs


def fit_samples(operator, dtype):
    """Without dropout and extreme sizes. Those of one element tell little, and serve only if there is no other."""
    fit, telling = [], []
    for sample in operator.sample_inputs("cpu", dtype):
        sizes = [each.numel() for each in tensors_in(arguments_of(sample))]
        if sample.kwargs.get("dropout_p") or 0 in sizes or max(sizes, default=1) > MOST_ELEMENTS:
            continue
        fit.append(sample)
        if not torch.is_tensor(sample.input) or sample.input.numel() != 1:
            telling.append(sample)
    return telling or fit


def case_of(operator, dtype, share):
    """A layer gets its first tensor as an input and keeps the others as weights. Any other operator gets all."""
    choices = fit_samples(operator, dtype)
    arguments = arguments_of(choices[int(share * len(choices))])
    tensors = [each.detach() for each in tensors_in(arguments)]
    count = 1 if re.search("conv|linear|norm|prelu", operator.name) else len(tensors)
    weights = {f"weight_{i}": each.clone() for i, each in enumerate(tensors[count:])}

    def apply(m, *inputs):
        traced = iter([*inputs, *map(m.get_buffer, weights)])
        subject, positional, keywords = pytree.tree_map_only(torch.Tensor, lambda _: next(traced), arguments)
        outputs = pytree.tree_leaves(operator(subject, *positional, **keywords))
        return outputs if tensors else [y + inputs[0] for y in outputs]  # a program needs an input

    inputs = [each.contiguous().clone() for each in tensors[:count]] if tensors else [torch.randn(1)]
    return Case(Net(apply, **weights).eval(), tuple(inputs), tolerance=TOLERANCES.get(operator.name, 1e-4))


def cases_of(operator):
    """In the first of float32, int32 and bool that it takes."""
    taken = operator.supported_dtypes("cpu")
    dtype = next((each for each in (torch.float32, torch.int32, torch.bool) if each in taken), None)
    stem = operator.full_name.replace("nn.functional.", "F.")
    shares = SHARES_OF_THE_LIST if dtype else ()
    return {f"{stem}-{i}": partial(case_of, operator, dtype, share) for i, share in enumerate(shares)}


SUITE: Suite = {}
for tried in filter(is_tried, database.op_db):
    SUITE |= cases_of(tried)
