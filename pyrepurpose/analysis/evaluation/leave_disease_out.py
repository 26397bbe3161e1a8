"""The DDR paper's case study: rank a disease's drugs after removing all its indications."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyrepurpose.analysis.ddr.solver import DdrOptions, fit_ddr
from pyrepurpose.analysis.ddr.sources import SimilaritySource
from pyrepurpose.analysis.ranking.ranks import compute_ranks
from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray

_MAX_LISTED_RANK = 20


@dataclass(frozen=True)
class HeldOutDiseaseList:
    """The top drugs of one disease and all its known drugs. Arrays have shape (listed drugs,)."""

    drug_index: IntArray
    ranks: IntArray
    scores: FloatArray
    is_known: BoolArray


def rank_held_out_disease(
    indication_matrix: FloatArray,
    disease_index: int,
    drug_sources: Sequence[SimilaritySource],
    disease_sources: Sequence[SimilaritySource],
    options: DdrOptions,
) -> HeldOutDiseaseList:
    """Fit DDR with column `disease_index` of `indication_matrix` zeroed, and rank that column."""
    training_matrix = indication_matrix.copy()
    training_matrix[:, disease_index] = 0
    fit = fit_ddr(training_matrix, drug_sources, disease_sources, options)
    scores = fit.compute_scores()[:, disease_index]
    ranks, is_known = compute_ranks(scores[:, None])[:, 0], indication_matrix[:, disease_index] > 0
    listed = np.flatnonzero(is_known | ((ranks <= _MAX_LISTED_RANK) & (scores > 0)))
    return HeldOutDiseaseList(listed, ranks[listed], scores[listed], is_known[listed])
