"""Measure how well a similarity source predicts indications, and select the sources to fit.

Here `indication_matrix` is a 0/1 matrix with one row per entity of the source.
"""

from collections.abc import Sequence

import numpy as np

from pyrepurpose.analysis.ddr.matrix_operations import (
    EPSILON,
    compute_indication_cosine,
    has_positive_entry,
)
from pyrepurpose.analysis.ddr.sources import SimilaritySource, compute_vote_weights
from pyrepurpose.analysis.metrics import RankedList
from pyrepurpose.core.typing import FloatArray, IntArray

MIN_T_STATISTIC = 3.5  # a source below it is treated as noise
_MIN_ROW_COUNT = 3


def select_informative_sources(
    sources: Sequence[SimilaritySource], indication_matrix: FloatArray
) -> Sequence[SimilaritySource]:
    """Return the `sources` that reach `MIN_T_STATISTIC`, or all of them if none does.

    The weights ω favor a matrix that is easy to reconstruct, so noise must be removed first. If no
    source covers a row with an indication, the cosine of the indications is the only source.
    """
    has_indication = has_positive_entry(indication_matrix)
    sources = [source for source in sources if (source.is_covered & has_indication).any()]
    if not sources:
        cosine = compute_indication_cosine(indication_matrix)
        kernel = cosine + np.diag(has_indication).astype(np.float32)
        return [SimilaritySource("shared indications", has_indication, cosine, cosine, kernel)]
    return [
        source
        for source in sources
        if _compute_t_statistic(source, indication_matrix) >= MIN_T_STATISTIC
    ] or sources


def compute_held_out_auc(source: SimilaritySource, indication_matrix: FloatArray) -> float | None:
    """Return the leave-one-row-out AUC of the neighbors' vote, or None without negatives."""
    rows = _find_labeled_rows(source, indication_matrix)
    labels = indication_matrix[rows][:, indication_matrix[rows].sum(axis=0) > 1]
    if labels.all():
        return None
    block = np.ix_(rows, rows)
    votes = compute_vote_weights(source.excess[block], source.affinity[block]) @ labels
    return RankedList.from_scores(votes.ravel(), labels.ravel() > 0).compute_auc()


def _compute_t_statistic(source: SimilaritySource, indication_matrix: FloatArray) -> float:
    """Test whether a row shares more indications with its neighbors than with the average row."""
    rows = _find_labeled_rows(source, indication_matrix)
    if len(rows) < _MIN_ROW_COUNT:
        return 0.0
    cosine = compute_indication_cosine(indication_matrix[rows])
    weights = source.affinity[np.ix_(rows, rows)] ** 2
    expected = weights.sum(axis=1) * cosine.sum(axis=1) / (len(rows) - 1)
    differences = (weights * cosine).sum(axis=1) - expected
    return float(differences.mean() * np.sqrt(len(rows)) / (differences.std() + EPSILON))


def _find_labeled_rows(source: SimilaritySource, indication_matrix: FloatArray) -> IntArray:
    return np.flatnonzero(source.is_covered & indication_matrix.any(axis=1))
