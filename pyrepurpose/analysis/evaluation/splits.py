"""Cross-validation splits over drugs, diseases or known pairs. Every unknown pair is a negative."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pyrepurpose.analysis.metrics import RankedList
from pyrepurpose.core.typing import BoolArray, FloatArray

EXPERIMENTS = (
    HELD_OUT_DRUGS := "held-out drugs",
    HELD_OUT_DISEASES := "held-out diseases",
    HELD_OUT_PAIRS := "held-out pairs",
)
_RECALL_CUTOFFS = (10, 20)

type MetricKey = tuple[str, int | None]  # the metric's name, and its cutoff k if it has one


@dataclass(frozen=True)
class HoldoutSplit:
    """One fold of an experiment. The matrices have shape (drugs, diseases).

    Attributes:
        experiment: A member of `EXPERIMENTS`.
        training_matrix: The 0/1 indications that a method may use.
        is_test: The pairs that it is evaluated on.
        is_positive: The test pairs that are indications.
    """

    experiment: str
    training_matrix: FloatArray
    is_test: BoolArray
    is_positive: BoolArray

    def rank_test_pairs(self, scores: FloatArray) -> RankedList:
        """Return all test pairs as one list, ranked by `scores`."""
        return RankedList.from_scores(scores[self.is_test], self.is_positive[self.is_test])

    def compute_metrics(self, scores: FloatArray) -> dict[MetricKey, float]:
        """Return the AUC and average precision of the pooled test pairs, and recall at k.

        Recall ranks each positive in its own list: the drug's diseases for held-out drugs, else the
        disease's drugs.
        """
        pooled, matrices = self.rank_test_pairs(scores), [scores, self.is_test, self.is_positive]
        if self.experiment != HELD_OUT_DRUGS:
            matrices = [matrix.T for matrix in matrices]
        ranked_lists = [
            RankedList.from_scores(row[is_test], is_positive[is_test])
            for row, is_test, is_positive in zip(*matrices, strict=True)
            if is_positive.any()
        ]
        metrics: dict[MetricKey, float] = {
            ("auc", None): pooled.compute_auc(),
            ("average precision", None): pooled.compute_average_precision(),
        }
        for k in _RECALL_CUTOFFS:
            hit_count = sum(ranked_list.count_hits(k) for ranked_list in ranked_lists)
            metrics["recall", k] = hit_count / pooled.positive_count
        return metrics


def iter_splits(
    indication_matrix: FloatArray, experiment: str, fold_count: int, seed: int
) -> Iterator[HoldoutSplit]:
    """Yield the folds of `experiment`. Fold k holds out `permutation[k::fold_count]`.

    A fold is skipped if it has no training indication, no test positive or no test negative.
    """
    known_pairs = np.flatnonzero(indication_matrix)
    unit_counts = dict(zip(EXPERIMENTS, (*indication_matrix.shape, len(known_pairs)), strict=True))
    permutation = np.random.default_rng(seed).permutation(unit_counts[experiment])
    for fold in range(fold_count):
        held_out, is_test = permutation[fold::fold_count], np.zeros(indication_matrix.shape, bool)
        if experiment == HELD_OUT_DRUGS:
            is_test[held_out] = True
        elif experiment == HELD_OUT_DISEASES:
            is_test[:, held_out] = True
        else:
            is_test = indication_matrix == 0
            is_test.flat[known_pairs[held_out]] = True
        split = HoldoutSplit(
            experiment, indication_matrix * ~is_test, is_test, is_test & (indication_matrix > 0)
        )
        if split.training_matrix.any() and 0 < split.is_positive.sum() < is_test.sum():
            yield split
