"""Ranking metrics. Tied scores count by their expectation over all orders of the tie."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class RankedList:
    """The ranks of the positives in a list sorted by descending score.

    The metrics require at least one positive and one negative.

    Attributes:
        tie_starts: For each positive, the count of items with a higher score; ascending.
        tie_ends: For each positive, the count of items with a higher or equal score.
        length: The count of all items.
    """

    tie_starts: IntArray
    tie_ends: IntArray
    length: int

    @classmethod
    def from_scores(cls, scores: FloatArray, is_positive: BoolArray) -> RankedList:
        """Rank the items by `scores`. Both arguments have shape (items,)."""
        all_keys, positive_keys = np.sort(-scores), np.sort(-scores[is_positive])
        return cls(
            all_keys.searchsorted(positive_keys),
            all_keys.searchsorted(positive_keys, "right"),
            len(scores),
        )

    @property
    def positive_count(self) -> int:
        """The count of positive items."""
        return len(self.tie_starts)

    def count_hits(self, k: float) -> float:
        """Return the expected count of positives among the top `k` items."""
        tie_lengths = self.tie_ends - self.tie_starts
        return float(np.clip((k - self.tie_starts) / tie_lengths, 0, 1).sum())

    def compute_precision(self, k: int) -> float:
        """Return the fraction of the top `k` items that are positive."""
        return self.count_hits(k) / min(k, self.length)

    def compute_recall(self, k: int) -> float:
        """Return the fraction of the positives that are among the top `k` items."""
        return self.count_hits(k) / self.positive_count

    def compute_fold_enrichment(self, bin_count: int) -> FloatArray:
        """Return equation 8 of the connectivity map paper for `bin_count` equal bins, top first."""
        hits = [self.count_hits(edge) for edge in np.linspace(0, self.length, bin_count + 1)]
        return np.diff(hits) * bin_count / self.positive_count

    def compute_auc(self) -> float:
        """Return the area under the ROC curve."""
        negatives_above = (self.tie_starts + self.tie_ends - self.positive_count).mean() / 2
        return float(1 - negatives_above / (self.length - self.positive_count))

    def compute_average_precision(self) -> float:
        """Return the mean precision at the end of each positive's tie, as in scikit-learn."""
        return float((self.tie_ends.searchsorted(self.tie_ends, "right") / self.tie_ends).mean())

    def compute_true_positive_rates(self, false_positive_rates: FloatArray) -> FloatArray:
        """Return the ROC curve at `false_positive_rates`, interpolated linearly across ties."""
        cutoffs = np.unique(np.concatenate([[0], self.tie_starts, self.tie_ends, [self.length]]))
        true_positives = self.tie_ends.searchsorted(cutoffs, "right")
        return np.interp(
            false_positive_rates,
            (cutoffs - true_positives) / (self.length - self.positive_count),
            true_positives / self.positive_count,
        )


def compute_mean_interval(
    values: FloatArray, independent_count: int | None = None, bounds: tuple[float, float] = (0, 1)
) -> tuple[float, float | None, float | None]:
    """Return the mean of `values` and the limits of its 95% t interval.

    Args:
        values: Shape (observations,).
        independent_count: The effective sample size, if it is less than `len(values)`.
        bounds: The range that the interval is clipped to.

    Returns:
        The mean, lower limit and upper limit. The limits are None for a sample size below 2.
    """
    sample_size, mean = min(independent_count or len(values), len(values)), float(np.mean(values))
    if sample_size < 2:
        return mean, None, None
    margin = float(stdtrit(sample_size - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(sample_size))
    return mean, max(mean - margin, bounds[0]), min(mean + margin, bounds[1])
