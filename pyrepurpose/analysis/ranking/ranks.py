"""Convert score matrices to ranks within each column."""

import numpy as np

from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray

_MIN_COLUMN_COUNT = 5
_TOP_RANK = 20


def compute_ranks(scores: FloatArray) -> IntArray:
    """Return the competition rank of each cell: 1 plus the count of higher scores in its column."""
    sort_keys = np.ascontiguousarray(-scores.T)
    order = np.argsort(sort_keys, axis=1)
    sorted_keys = np.take_along_axis(sort_keys, order, axis=1)
    positions = np.tile(np.arange(1, len(scores) + 1, dtype=np.int32), (len(sort_keys), 1))
    positions[:, 1:] *= sorted_keys[:, 1:] != sorted_keys[:, :-1]
    ranks = np.empty_like(positions)
    np.put_along_axis(ranks, order, np.maximum.accumulate(positions, axis=1), axis=1)
    return ranks.T


def compute_rank_range(replicates: FloatArray) -> tuple[IntArray, IntArray]:
    """Return each cell's best and worst rank over `replicates`: (replicates, rows, columns)."""
    best_ranks = worst_ranks = compute_ranks(replicates[0])
    for scores in replicates[1:]:
        ranks = compute_ranks(scores)
        best_ranks, worst_ranks = np.minimum(best_ranks, ranks), np.maximum(worst_ranks, ranks)
    return best_ranks, worst_ranks


def flag_frequent_top_rows(scores: FloatArray) -> BoolArray:
    """Return whether each row is in the top k of at least half of the columns.

    k is `_TOP_RANK`, clipped to between 2% and 10% of the rows. A tie that extends past rank k is
    excluded. With fewer than `_MIN_COLUMN_COUNT` columns, no row is flagged.
    """
    row_count, column_count = scores.shape
    if column_count < _MIN_COLUMN_COUNT:
        return np.zeros(row_count, bool)
    k = int(np.clip(_TOP_RANK, row_count // 50, row_count // 10))
    thresholds = -np.partition(-scores, k, axis=0)[k]
    return (scores > thresholds).mean(axis=1) >= 0.5
