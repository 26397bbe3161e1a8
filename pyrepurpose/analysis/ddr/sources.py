"""Normalize similarity matrices to a common scale: D_k and S_l of equations 9 and 10.

Raw similarities differ in their background level: two unrelated drugs share 0.4 of their
fingerprint and none of their targets. Neighbor ranks are comparable between sources.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pyrepurpose.analysis.ddr.matrix_operations import EPSILON, has_positive_entry, normalize_rows
from pyrepurpose.core.parallel import map_in_parallel
from pyrepurpose.core.typing import BoolArray, FloatArray

_MIN_SIMILARITY_RANGE = 1e-6  # a source with a smaller range is constant up to rounding
_SELF_WEIGHT = 0.6  # of an entity in its neighborhood vector, whose other entries have norm 1
_RANK_OFFSET = 2


@dataclass(frozen=True)
class SimilaritySource:
    """One normalized similarity over all drugs or all diseases.

    The matrices are float32, of shape (entities, entities).

    Attributes:
        name: The name of the source.
        is_covered: Shape (entities,). Whether the entity has a neighbor in this source.
        excess: The similarity above the source's median, in [0, 1]. It is 0 on the diagonal and
            where the similarity is missing.
        affinity: 1 / (2 + rank) of the column among the row's neighbors.
        kernel: The cosine of two neighborhood vectors; positive semi-definite for any input.
    """

    name: str
    is_covered: BoolArray
    excess: FloatArray
    affinity: FloatArray
    kernel: FloatArray

    @classmethod
    def from_excess(cls, name: str, excess: FloatArray) -> SimilaritySource:
        """Derive the other attributes from `excess`."""
        affinity = _compute_rank_affinity(excess)
        kernel = compute_neighborhood_kernel(affinity)
        return cls(name, has_positive_entry(excess), excess, affinity, kernel)


def prepare_sources(
    similarities: Mapping[str, FloatArray], thread_count: int
) -> tuple[SimilaritySource, ...]:
    """Normalize `similarities`, square matrices by source name in which NaN is missing.

    Returns the sources in name order, without those that are constant.
    """

    def prepare_source(name: str) -> SimilaritySource:
        return SimilaritySource.from_excess(name, _compute_excess(similarities[name]))

    sources = map_in_parallel(prepare_source, sorted(similarities), thread_count)
    return tuple(source for source in sources if source.is_covered.any())


def compute_neighborhood_kernel(neighbor_weights: FloatArray) -> FloatArray:
    """Return the cosine of the rows of the square `neighbor_weights`, after adding self-loops."""
    neighborhoods = normalize_rows(neighbor_weights)
    np.fill_diagonal(neighborhoods, _SELF_WEIGHT * neighborhoods.any(axis=1))
    neighborhoods = normalize_rows(neighborhoods)
    return neighborhoods @ neighborhoods.T


def compute_vote_weights(excess: FloatArray, affinity: FloatArray) -> FloatArray:
    """Return nearest-neighbor weights `excess * affinity ** 1.5`, with rows that sum to 1."""
    weights = excess * affinity * np.sqrt(affinity)
    return weights / (weights.sum(axis=1, keepdims=True) + EPSILON)


def _compute_excess(similarity: FloatArray) -> FloatArray:
    excess = similarity.astype(np.float32)
    np.fill_diagonal(excess, np.nan)
    # Published matrices encode a missing annotation as a row of zeros.
    is_covered = has_positive_entry(excess)
    observed = excess[np.isfinite(excess) & is_covered & is_covered[:, None]]
    if not observed.size or observed.max() - observed.min() < _MIN_SIMILARITY_RANGE:
        return np.zeros_like(excess)
    background, maximum = np.median(observed), observed.max()
    if background == maximum:
        background = observed.min()
    return np.fmax((excess - background) / (maximum - background), 0)


def _compute_rank_affinity(excess: FloatArray) -> FloatArray:
    """Return 1 / (_RANK_OFFSET + rank) for each nonzero entry. Ties get their mean rank."""
    affinity = np.zeros_like(excess)
    for excess_row, affinity_row in zip(excess, affinity, strict=True):
        neighbors = np.flatnonzero(excess_row)
        _, tie_index, tie_sizes = np.unique(
            -excess_row[neighbors], return_inverse=True, return_counts=True
        )
        offset_ranks = _RANK_OFFSET + tie_sizes.cumsum() - (tie_sizes - 1) / 2
        affinity_row[neighbors] = (1 / offset_ranks)[tie_index]
    return affinity
