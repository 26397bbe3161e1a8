"""Evaluate score matrices against reference sets of indications, disease by disease."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from pyrepurpose.analysis.evaluation.splits import MetricKey
from pyrepurpose.analysis.metrics import RankedList
from pyrepurpose.core.typing import BoolArray, FloatArray

LABORATORY_PAIRS = "laboratory pairs"
_CUTOFFS = (5, 10, 15, 20)
_ENRICHMENT_BIN_COUNT = 5
REFERENCE_METRICS: tuple[MetricKey, ...] = (
    ("auc", None),
    ("average precision", None),
    *(("precision", k) for k in _CUTOFFS),
    *(("recall", k) for k in _CUTOFFS),
    *(("fold enrichment", index + 1) for index in range(_ENRICHMENT_BIN_COUNT)),
)


@dataclass(frozen=True)
class ReferenceTask:
    """One reference set as the labels of one subset of the pairs.

    Attributes:
        experiment: The name of the subset.
        reference: The name of the reference set.
        is_test: Shape (drugs, diseases). The subset.
        is_positive: Shape (drugs, diseases). The reference set.
        disease_indices: The diseases with both a positive and a negative in the subset.
    """

    experiment: str
    reference: str
    is_test: BoolArray
    is_positive: BoolArray
    disease_indices: list[int]

    def can_evaluate(self, method: str, indication_matrix: FloatArray) -> bool:
        """Return whether the stored scores of `method` are valid on this task."""
        if method == "ddr":  # it was fitted to the training indications
            return not (self.is_test & self.is_positive & (indication_matrix > 0)).any()
        return method not in ("laboratory", "paper") or self.experiment == LABORATORY_PAIRS

    def compute_metrics(self, scores: FloatArray) -> FloatArray:
        """Return a matrix of shape (len(disease_indices), len(REFERENCE_METRICS))."""
        rows = []
        for index in self.disease_indices:
            is_test = self.is_test[:, index]
            ranked = RankedList.from_scores(
                scores[is_test, index], self.is_positive[is_test, index]
            )
            rows.append(
                [
                    ranked.compute_auc(),
                    ranked.compute_average_precision(),
                    *map(ranked.compute_precision, _CUTOFFS),
                    *map(ranked.compute_recall, _CUTOFFS),
                    *ranked.compute_fold_enrichment(_ENRICHMENT_BIN_COUNT),
                ]
            )
        return np.array(rows)


def iter_reference_tasks(
    reference_sets: Iterable[tuple[str, BoolArray]],
    indication_matrix: FloatArray,
    has_lab_score: BoolArray,
) -> Iterator[ReferenceTask]:
    """Yield each combination of a reference set and a subset in which some disease has both labels.

    Args:
        reference_sets: The name and the pairs of each set.
        indication_matrix: The 0/1 training indications.
        has_lab_score: The pairs with a laboratory score. All matrices are (drugs, diseases).
    """
    subsets = {"all pairs": np.ones(indication_matrix.shape, bool), LABORATORY_PAIRS: has_lab_score}
    if indication_matrix.any():
        subsets["new pairs"] = indication_matrix == 0
    for reference, is_positive in reference_sets:
        for experiment, is_test in subsets.items():
            has_positive = (is_test & is_positive).any(axis=0)
            has_negative = (is_test & ~is_positive).any(axis=0)
            if disease_indices := np.flatnonzero(has_positive & has_negative).tolist():
                yield ReferenceTask(experiment, reference, is_test, is_positive, disease_indices)
