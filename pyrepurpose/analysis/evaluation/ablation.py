"""Retrain the ranking without each kind of evidence."""

from collections.abc import Iterator
from dataclasses import replace

from pyrepurpose.analysis.ranking.feature_table import SHARED_INDICATIONS
from pyrepurpose.analysis.ranking.inputs import (
    RankingDataset,
    RankingInputs,
    build_ranking_inputs,
    exclude_lab_profile,
)
from pyrepurpose.analysis.ranking.model import RankingOptions, rank_pairs
from pyrepurpose.core.progress import show_progress_bar
from pyrepurpose.core.typing import BoolArray, FloatArray


def iter_ablated_scores(
    dataset: RankingDataset, is_requested: BoolArray, options: RankingOptions
) -> Iterator[tuple[str, FloatArray]]:
    """Yield each kind of evidence in `dataset`, and the log-odds of `is_requested` without it."""
    variants = _build_variants(dataset.prepare_inputs(options.seed, options.thread_count), options)
    with show_progress_bar("Removing each kind of evidence", len(variants)) as advance:
        for evidence, inputs in variants.items():
            yield (
                evidence,
                rank_pairs(
                    dataset.indication_matrix, inputs, options, is_requested
                ).compute_log_odds(),
            )
            advance(1)


def _build_variants(inputs: RankingInputs, options: RankingOptions) -> dict[str, RankingInputs]:
    variants = {"shared indications": replace(inputs, excluded_group=SHARED_INDICATIONS)}
    if inputs.lab_score is not None:
        variants["laboratory evidence"] = build_ranking_inputs(
            exclude_lab_profile(inputs.drug_sources),
            exclude_lab_profile(inputs.disease_sources),
            None,
            options.seed,
            options.thread_count,
        )
    if inputs.drug_groups is not None and inputs.disease_groups is not None:
        variants["ddr"] = replace(inputs, drug_groups=None, disease_groups=None)
    if inputs.drug_sources:
        variants["drug similarities"] = replace(inputs, drug_sources=(), drug_groups=None)
    if inputs.disease_sources:
        variants["disease similarities"] = replace(inputs, disease_sources=(), disease_groups=None)
    return variants
