"""Cross-validate every method on the training indications."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from pyrepurpose.analysis.ddr.solver import DdrOptions
from pyrepurpose.analysis.evaluation.methods import score_split
from pyrepurpose.analysis.evaluation.splits import EXPERIMENTS, HoldoutSplit, MetricKey, iter_splits
from pyrepurpose.analysis.ranking.inputs import RankingDataset
from pyrepurpose.core.parallel import start_parallel_map
from pyrepurpose.core.progress import show_progress_bar
from pyrepurpose.core.typing import FloatArray

# The grid of the stored ROC curves. It is finer below 0.1, the range of a short candidate list.
FALSE_POSITIVE_RATES = np.concatenate([np.arange(0, 20) / 200, np.arange(5, 51) / 50])


@dataclass(frozen=True)
class SplitResult:
    """The evaluation of all methods on one split.

    Attributes:
        metrics: By method.
        true_positive_rates: By method, the ROC curve at `FALSE_POSITIVE_RATES`.
        source_weights: DDR's weights, by entity type and source name.
    """

    metrics: dict[str, dict[MetricKey, float]]
    true_positive_rates: dict[str, FloatArray]
    source_weights: dict[tuple[str, str], float]


def cross_validate(
    dataset: RankingDataset,
    fixed_scores: Mapping[str, FloatArray],
    options: DdrOptions,
    fold_count: int,
    repeat_count: int,
    thread_count: int,
) -> dict[str, list[SplitResult]]:
    """Return the results of each experiment that has at least one usable split.

    Args:
        dataset: The indications and the evidence.
        fixed_scores: By method, scores of shape (drugs, diseases) that need no training.
        options: DDR's options. Repeat r draws its folds from `options.seed + r`.
        fold_count: The folds of each repeat.
        repeat_count: The repeats of each experiment.
        thread_count: The number of splits that run concurrently.
    """
    inputs = dataset.prepare_inputs(options.seed, thread_count)
    if dataset.lab_score is not None:
        fixed_scores = {**fixed_scores, "laboratory": np.nan_to_num(dataset.lab_score)}

    def evaluate_split(split: HoldoutSplit) -> SplitResult:
        trained = score_split(split, inputs, options)
        scores, fit = {**trained.scores, **fixed_scores}, trained.ddr_fit
        weights = {"drug": fit.drug_weights, "disease": fit.disease_weights} if fit else {}
        return SplitResult(
            {method: split.compute_metrics(matrix) for method, matrix in scores.items()},
            {
                method: split.rank_test_pairs(matrix).compute_true_positive_rates(
                    FALSE_POSITIVE_RATES
                )
                for method, matrix in scores.items()
            },
            {
                (entity, source): weight
                for entity, source_weights in weights.items()
                for source, weight in source_weights.items()
            },
        )

    results: dict[str, list[SplitResult]] = {}
    split_count = len(EXPERIMENTS) * fold_count * repeat_count
    with show_progress_bar("Cross-validating", split_count) as advance:
        for experiment, repeat in product(EXPERIMENTS, range(repeat_count)):
            seed = options.seed + repeat
            splits = iter_splits(dataset.indication_matrix, experiment, fold_count, seed)
            with start_parallel_map(evaluate_split, splits, thread_count) as split_results:
                for result in split_results:
                    results.setdefault(experiment, []).append(result)
                    advance(1)
    return results
