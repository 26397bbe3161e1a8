"""Fuse the similarity sources of the drugs, or of the diseases, into one similarity."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

from pyrepurpose.analysis.ddr.matrix_operations import (
    EPSILON,
    compute_indication_cosine,
    compute_inner_product,
    normalize_rows,
)
from pyrepurpose.analysis.ddr.sources import SimilaritySource, compute_neighborhood_kernel
from pyrepurpose.analysis.ranking.inputs import exclude_lab_profile
from pyrepurpose.core.typing import FloatArray

_MIN_ROW_COUNT = 3  # with fewer labeled rows, the sources get equal weights
# The ridge penalty of a source's weight: a fraction of its squared norm, plus a constant.
_RELATIVE_PENALTY = 0.2
_ABSOLUTE_PENALTY = 1e-3


@dataclass(frozen=True)
class EntityKernels:
    """The similarities of one entity type. Each kernel has shape (entities, entities).

    Attributes:
        sources: The individual sources.
        fused: Their weighted mean. Its `kernel` is called the rank kernel.
        broad_kernel: The cosine of neighborhoods weighted by fused similarity instead of rank, so
            that distant neighbors count too.
        spectral_kernel: The fused similarity with its negative eigenvalues set to 0, normalized.
        ddr_groups: DDR's U or V, if fitted.
    """

    sources: Sequence[SimilaritySource]
    fused: SimilaritySource
    broad_kernel: FloatArray
    spectral_kernel: FloatArray
    ddr_groups: FloatArray | None


def fuse_sources(
    sources: Sequence[SimilaritySource],
    ddr_groups: FloatArray | None,
    indication_matrix: FloatArray,
) -> EntityKernels:
    """Fuse `sources`, each weighted by how well it predicts shared indications.

    One shared test makes two laboratory profiles similar, so that source is fused only if there is
    no other.

    Args:
        sources: The sources of one entity type; may be empty.
        ddr_groups: Stored in the result.
        indication_matrix: A 0/1 matrix with one row per entity of that type.
    """
    fused_sources = exclude_lab_profile(sources) or sources
    weights = _fit_source_weights(fused_sources, indication_matrix)
    entity_count = len(indication_matrix)
    excess = np.zeros((entity_count, entity_count), np.float32)
    coverage = np.zeros(entity_count, np.float32)
    for weight, source in zip(weights, fused_sources, strict=True):
        excess += weight * source.excess
        coverage += weight * source.is_covered
    # Renormalize by coverage, so that a missing source does not lower an entity's similarities.
    scale = 1 / np.sqrt(coverage + EPSILON)
    excess *= scale * scale[:, None]
    fused = SimilaritySource.from_excess("fused", excess)
    broad_kernel = compute_neighborhood_kernel(excess)
    return EntityKernels(sources, fused, broad_kernel, _compute_spectral_kernel(fused), ddr_groups)


def _compute_spectral_kernel(source: SimilaritySource) -> FloatArray:
    eigenvalues, eigenvectors = linalg.eigh(
        source.excess + np.diag(source.is_covered), driver="evd"
    )
    embedding = normalize_rows(eigenvectors * np.sqrt(np.maximum(eigenvalues, 0)))
    embedding = embedding * source.is_covered[:, None]
    return embedding @ embedding.T


def _fit_source_weights(
    sources: Sequence[SimilaritySource], indication_matrix: FloatArray
) -> list[float]:
    """Regress the indication cosine on the squared kernels, by non-negative ridge regression."""
    rows = np.flatnonzero(indication_matrix.any(axis=1))
    if len(sources) < 2 or len(rows) < _MIN_ROW_COUNT:
        return [1.0] * len(sources)
    kernels = []
    for source in sources:
        kernel = source.kernel[np.ix_(rows, rows)] ** 2
        np.fill_diagonal(kernel, 0)
        kernels.append(kernel - kernel.mean())
    cosine = compute_indication_cosine(indication_matrix[rows])
    gram = np.array([[compute_inner_product(left, right) for left in kernels] for right in kernels])
    gram += np.diag(_RELATIVE_PENALTY * gram.diagonal() + _ABSOLUTE_PENALTY)
    cholesky_factor = linalg.cholesky(gram)
    cross_products = [compute_inner_product(kernel, cosine) for kernel in kernels]
    target = linalg.solve_triangular(cholesky_factor, cross_products, trans="T")
    weights = optimize.nnls(cholesky_factor, target)[0]
    # Every weight stays positive, for entities that only one source covers.
    return [float(weight) for weight in weights / (weights.sum() + EPSILON) + 1 / len(rows)]
