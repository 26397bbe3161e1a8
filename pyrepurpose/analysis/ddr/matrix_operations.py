"""Dense matrix operations shared by DDR and the ranking."""

import numpy as np
from scipy import sparse

from pyrepurpose.core.typing import BoolArray, FloatArray

EPSILON = 1e-9  # added to denominators that can be 0


def compute_inner_product(left: FloatArray, right: FloatArray) -> float:
    """Return the Frobenius inner product of two arrays of the same shape."""
    return float(np.vdot(left, right))


def has_positive_entry(matrix: FloatArray) -> BoolArray:
    """Return whether each row of `matrix` has an entry above 0. NaN is not positive."""
    return (matrix > 0).sum(axis=1) > 0


def normalize_rows(matrix: FloatArray) -> FloatArray:
    """Return `matrix` with rows of unit Euclidean norm. Zero rows remain zero."""
    return matrix / (np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None] + EPSILON)


def compute_indication_cosine(indication_matrix: FloatArray) -> FloatArray:
    """Return the cosine similarity of the rows, of shape (rows, rows), with a zero diagonal."""
    profiles = normalize_rows(indication_matrix)
    cosine = sparse.csr_array(profiles) @ profiles.T
    np.fill_diagonal(cosine, 0)
    return cosine
