"""Small linear algebra. What is compared does not depend on the signs of eigenvectors and singular vectors."""

import torch
from torch import linalg

from cases import Suite, case


def with_spectrum(values, *batch):
    """Matrices with these singular values, and random singular vectors."""
    side = len(values)
    left, right = (linalg.qr(torch.randn(*batch, side, side, dtype=torch.float64)).Q for _ in range(2))
    return (left * torch.as_tensor(values, dtype=torch.float64) @ right).float()


def regular(side, *batch):
    return with_spectrum(torch.linspace(1, 3, side), *batch)


def with_zero_corner(side):
    return torch.eye(side).roll(1, 0) * 4 + torch.rand(side, side).tril(-1) / side


def definite(side, *batch):
    root = regular(side, *batch)
    return root @ root.mT


def by_parts(function):
    return lambda *pairs: torch.view_as_real(function(*map(torch.view_as_complex, pairs)))


def complex_regular(side):
    return torch.stack([regular(side, 2) / 3, torch.eye(side).flip(0).expand(2, -1, -1) * 2], -1)


def singular_facts(x, full_matrices=False):
    u, values, vh = linalg.svd(x, full_matrices)
    rank = values.shape[-1]
    return values, u[..., :rank] * values[..., None, :] @ vh[..., :rank, :], u.mT @ u, vh @ vh.mT


def eigen_facts(x, triangle="L"):
    values, vectors = linalg.eigh(x, triangle)
    return values, vectors * values[..., None, :] @ vectors.mT, vectors.mT @ vectors


def best_rotation(points, moved):
    u, _, vh = linalg.svd(points.mT @ moved)
    return u * torch.stack([torch.ones(()), torch.ones(()), (u @ vh).det()]) @ vh


def triangular(a, b):
    ways = [(upper, left) for upper in (True, False) for left in (True, False)]
    solutions = [linalg.solve_triangular(a, b, upper=upper, left=left) for upper, left in ways]
    return solutions, linalg.solve_triangular(a, b, upper=True, unitriangular=True)


SUITE: Suite = {
    "inverse_of_one": lambda: case(linalg.inv, regular(1, 2)),
    "inverse_in_batches": lambda: case(torch.inverse, regular(4, 2, 3)),
    "inverse_of_sixteen": lambda: case(linalg.inv, regular(16)),
    "inverse_with_exchanges": lambda: case(linalg.inv, with_zero_corner(5)),
    # The error of any method in float32 is about 1e-7 times the ratio of the extreme singular values.
    "inverse_near_singular": lambda: case(linalg.inv, with_spectrum([1, 0.5, 0.1, 1e-4], 8), tolerance=2e-3),
    "solve_near_singular": lambda: case(linalg.solve, with_spectrum([1, 1, 1e-4], 8), (8, 3, 2), tolerance=2e-3),
    "inverse_with_info": lambda: case(lambda x: linalg.inv_ex(x).info, torch.stack([torch.eye(3), torch.ones(3, 3)])),
    "solve_vectors": lambda: case(linalg.solve, regular(3, 3), (3, 3)),
    "solve_broadcast": lambda: case(linalg.solve, regular(3, 2, 1), (4, 3, 2)),
    "solve_one_vector": lambda: case(linalg.solve, regular(5, 2), (5,)),
    "solve_on_the_right": lambda: case(lambda a, b: linalg.solve(a, b, left=False), regular(4), (2, 4)),
    "solve_triangular": lambda: case(triangular, torch.randn(2, 4, 4) / 4 + 2 * torch.eye(4), (4, 4)),
    "determinants": lambda: case(lambda x: (x.det(), *linalg.slogdet(x), (x @ x).logdet()), regular(6, 5)),
    "determinant_of_singular": lambda: case(linalg.det, torch.tensor([[0.0, 1, 2], [0, 3, 4], [0, 5, 7]])),
    "complex_inverse": lambda: case(by_parts(linalg.inv), complex_regular(4)),
    "complex_solve": lambda: case(by_parts(linalg.solve), complex_regular(3), (2, 3, 2, 2)),
    "complex_determinant": lambda: case(by_parts(linalg.det), complex_regular(3)),
    "cholesky": lambda: case(linalg.cholesky, definite(16, 2).tril()),
    "cholesky_upper": lambda: case(lambda x: linalg.cholesky(x, upper=True), definite(3).triu()),
    "qr_tall": lambda: case(lambda x: (*linalg.qr(x), *linalg.qr(x, "complete"), linalg.qr(x, "r").R), (2, 7, 3)),
    "qr_wide": lambda: case(lambda x: tuple(linalg.qr(x)), (3, 5)),
    "qr_far_from_one": lambda: case(lambda x: (linalg.qr(x * 1e25).Q, linalg.qr(x * 1e-25).Q), regular(4)),
    "qr_of_a_triangle": lambda: case(lambda x: tuple(linalg.qr(x.triu())), (4, 4)),
    "svd_square": lambda: case(singular_facts, (2, 16, 16)),
    "svd_tall_and_full": lambda: case(lambda x: singular_facts(x, True), (9, 3)),
    "svd_wide": lambda: case(singular_facts, (2, 2, 5)),
    "svd_of_low_rank": lambda: case(singular_facts, with_spectrum([3, 3, 1e-5, 0, 0], 3)),
    "svd_of_zeros": lambda: case(singular_facts, torch.zeros(3, 3)),
    "svd_of_one_column": lambda: case(singular_facts, (4, 1)),
    "nuclear_norm": lambda: case(lambda x: linalg.matrix_norm(x, "nuc", (2, 0), keepdim=True), (4, 2, 3)),
    "spectral_norms": lambda: case(lambda x: (linalg.norm(x[0], 2), linalg.matrix_norm(x, -2)), (2, 3, 5)),
    "singular_values": lambda: case(lambda x: (linalg.svdvals(x * 1e20) / 1e20, torch.svd(x).S), (6, 4)),
    "best_rotation": lambda: case(best_rotation, (20, 3), (20, 3), tolerance=1e-4),
    "eigh": lambda: case(eigen_facts, (2, 16, 16)),
    "eigh_upper": lambda: case(lambda x: (eigen_facts(x, "U"), linalg.eigvalsh(x)), (5, 5)),
    "eigh_of_opposite_values": lambda: case(eigen_facts, torch.eye(4).flip(0)),
}
