"""Ten-fold accuracy on Fdataset and LRSSL under the default settings, as a Markdown table."""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.support.harness import print_table
from benchmarks.support.public_sets import DATASET_DIRECTORY, READERS
from pyrepurpose.analysis.ddr.solver import DdrOptions, fit_ddr
from pyrepurpose.analysis.evaluation import baselines
from pyrepurpose.analysis.evaluation.splits import EXPERIMENTS, HoldoutSplit, iter_splits
from pyrepurpose.analysis.ranking.inputs import RankingDataset, RankingInputs
from pyrepurpose.analysis.ranking.model import RankingOptions, rank_pairs
from pyrepurpose.core.typing import FloatArray

METHODS: dict[str, Callable[[RankingInputs, HoldoutSplit], FloatArray]] = {
    "candidate": lambda inputs, split: rank_pairs(
        split.training_matrix, inputs, RankingOptions(seed=0, thread_count=1), split.is_test
    ).compute_log_odds(),
    "ddr": lambda inputs, split: fit_ddr(
        split.training_matrix, inputs.drug_sources, inputs.disease_sources, DdrOptions()
    ).compute_scores(),
    "neighbours": lambda inputs, split: baselines.score_by_nearest_neighbors(
        split.training_matrix, inputs.drug_sources, inputs.disease_sources
    ),
    "popularity": lambda _, split: baselines.score_by_popularity(split.training_matrix),
}
UNINFORMATIVE_SOURCES: dict[str, Callable[[int], FloatArray]] = {
    "constant": lambda count: np.full((count, count), 0.5),
    "noise": lambda count: ((noise := np.random.default_rng(1).random((count,) * 2)) + noise.T) / 2,
}
EXPERIMENT_BY_UNIT = {experiment.split()[-1]: experiment for experiment in EXPERIMENTS}
METRICS = (("auc", None), ("average precision", None), ("recall", 10))


def add_uninformative_source(dataset: RankingDataset, kind: str) -> RankingDataset:
    """Return `dataset` with the source `UNINFORMATIVE_SOURCES[kind]` for drugs and diseases."""
    drug_matrix, disease_matrix = map(UNINFORMATIVE_SOURCES[kind], dataset.indication_matrix.shape)
    return replace(
        dataset,
        drug_similarities=dataset.drug_similarities | {"uninformative": drug_matrix},
        disease_similarities=dataset.disease_similarities | {"uninformative": disease_matrix},
    )


def cross_validate(
    indication_matrix: FloatArray, experiment: str, score: Callable[[HoldoutSplit], FloatArray]
) -> list[float]:
    """Return the means over the folds of `METRICS` and of the CPU seconds per fit."""
    fold_values = []
    for split in iter_splits(indication_matrix, experiment, fold_count=10, seed=0):
        start_time = time.process_time()
        scores = score(split)
        seconds = time.process_time() - start_time
        fold_values.append([*map(split.compute_metrics(scores).get, METRICS), seconds])
    return np.mean(fold_values, axis=0).tolist()


def iter_result_rows(options: argparse.Namespace) -> Iterator[list[str]]:
    """Yield one table row for each selected dataset, held-out unit and method."""
    for name in options.sets:
        dataset = READERS[name](options.directory / name)
        if options.add:
            dataset = add_uninformative_source(dataset, options.add)
        labels, inputs = dataset.indication_matrix, dataset.prepare_inputs(seed=0, thread_count=1)
        if options.shuffle:
            labels = np.random.default_rng(0).permuted(labels, axis=0)
        for unit, method in product(options.held_out, options.methods):
            score = partial(METHODS[method], inputs)
            *metrics, seconds = cross_validate(labels, EXPERIMENT_BY_UNIT[unit], score)
            yield [name, unit, method, *(f"{value:.4f}" for value in metrics), f"{seconds:.2f}"]


@threadpool_limits.wrap(1)
def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--directory", type=Path, default=DATASET_DIRECTORY, help="contains Fdataset and LRSSL"
    )
    for option, choices in {
        "sets": READERS,
        "held-out": EXPERIMENT_BY_UNIT,
        "methods": METHODS,
    }.items():
        parser.add_argument(f"--{option}", nargs="+", choices=choices, default=list(choices))
    parser.add_argument(
        "--add", choices=UNINFORMATIVE_SOURCES, help="add such a source for drugs and diseases"
    )
    parser.add_argument("--shuffle", action="store_true", help="give each disease random drugs")
    header = ("Set", "Held out", "Method", "AUC", "AP", "Recall at 10", "CPU s per fit")
    print_table(header, iter_result_rows(parser.parse_args(arguments)))
