"""Derive the stored scores, rank ranges and supporting neighbors of the candidates."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pyrepurpose.analysis.ranking.feature_table import LABORATORY
from pyrepurpose.analysis.ranking.features import compute_indication_flags
from pyrepurpose.analysis.ranking.model import CONTRIBUTION_NAMES, RankingScores
from pyrepurpose.analysis.ranking.network import MEMBER_COUNT
from pyrepurpose.analysis.ranking.ranks import compute_rank_range, compute_ranks
from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray

# Indexed by the value of `compute_indication_flags`; the last is for the laboratory score alone.
BASIS_LABELS = ("neither", "disease", "drug", "both", "laboratory")
SCORE_DECIMALS = 11
_MAX_NEIGHBOR_RANK = 30
_MAX_TIE_END = 4 * _MAX_NEIGHBOR_RANK  # membership in a longer tie is uninformative


@dataclass(frozen=True)
class CandidateScores:
    """The scores of all pairs. Each array broadcasts to (drugs, diseases).

    Attributes:
        score: A probability if `is_learned`, else the laboratory score.
        is_known: Whether the pair is a training indication.
        best_rank: The best rank within the disease, over the replicates.
        worst_rank: The worst rank within the disease, over the replicates.
        basis: Indices into `BASIS_LABELS`.
        contributions: The additive terms, by member of `CONTRIBUTION_NAMES`.
        is_learned: Whether the scores were learned from indications.
    """

    score: FloatArray
    is_known: BoolArray
    best_rank: IntArray
    worst_rank: IntArray
    basis: IntArray
    contributions: Mapping[str, FloatArray]
    is_learned: bool

    @classmethod
    def from_ranking(cls, ranking: RankingScores, indication_matrix: FloatArray) -> CandidateScores:
        """Summarize `ranking`. The replicates are the members of the ensemble."""
        best_rank, worst_rank = compute_rank_range(ranking.member_log_odds)
        return cls(
            score=expit(ranking.compute_log_odds().astype(float)).round(SCORE_DECIMALS),
            is_known=indication_matrix > 0,
            best_rank=best_rank,
            worst_rank=worst_rank,
            basis=compute_indication_flags(indication_matrix),
            contributions=dict(zip(CONTRIBUTION_NAMES, ranking.contributions, strict=True)),
            is_learned=True,
        )

    @classmethod
    def from_lab_score(
        cls, score: FloatArray, standard_error: FloatArray, seed: int
    ) -> CandidateScores:
        """Use the laboratory `score` unchanged. The replicates are normal draws around it."""
        noise = np.random.default_rng(seed).standard_normal((MEMBER_COUNT, *score.shape))
        best_rank, worst_rank = compute_rank_range(score + standard_error * noise)
        return cls(
            score=score,
            is_known=np.zeros(1, bool),
            best_rank=best_rank,
            worst_rank=worst_rank,
            basis=np.full(1, BASIS_LABELS.index("laboratory")),
            contributions=dict.fromkeys(CONTRIBUTION_NAMES, np.zeros(1)) | {LABORATORY: score},
            is_learned=False,
        )


@dataclass(frozen=True)
class NeighborList:
    """Edges from an entity to a similar one that has an indication. Arrays have shape (edges,)."""

    entity_index: IntArray
    neighbor_index: IntArray
    similarity: FloatArray
    rank: IntArray


def find_labeled_neighbors(similarity: FloatArray, training_rows: IntArray) -> NeighborList:
    """Return each entity's nearest `training_rows` in `similarity`, a square matrix with NaN."""
    candidates: FloatArray = np.nan_to_num(similarity[training_rows])
    candidates[np.arange(len(training_rows)), training_rows] = 0
    ranks = compute_ranks(candidates)
    tie_ends = len(training_rows) + 1 - compute_ranks(-candidates)
    is_neighbor = (ranks <= _MAX_NEIGHBOR_RANK) & (tie_ends <= _MAX_TIE_END) & (candidates > 0)
    entity_index, training_index = np.nonzero(is_neighbor.T)
    return NeighborList(
        entity_index,
        training_rows[training_index],
        candidates[training_index, entity_index],
        ranks[training_index, entity_index],
    )
