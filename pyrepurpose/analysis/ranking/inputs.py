"""The arrays that the ranking learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyrepurpose.analysis.ddr.matrix_operations import EPSILON, normalize_rows
from pyrepurpose.analysis.ddr.similarity_loss import SimilarityLoss
from pyrepurpose.analysis.ddr.sources import SimilaritySource, prepare_sources
from pyrepurpose.core.parallel import map_in_parallel
from pyrepurpose.core.typing import FloatArray

LAB_PROFILE_SOURCE = "laboratory profile"
_DDR_GROUP_COUNT = 200
_PROFILE_SIMILARITY_DECIMALS = 6


@dataclass(frozen=True)
class RankingInputs:
    """The normalized inputs of the ranking. None of them depends on the indications.

    Attributes:
        drug_sources: The drug similarities; may be empty.
        disease_sources: The disease similarities; may be empty.
        drug_groups: DDR's U, fitted to equation 9 alone; None without `drug_sources`.
        disease_groups: DDR's V, fitted to equation 10 alone; None without `disease_sources`.
        lab_score: Shape (drugs, diseases); 0 where missing. Its nonzero entries have a mean
            absolute value of 1.
        excluded_group: A member of `FEATURE_GROUPS` that is excluded, for ablation.
    """

    drug_sources: Sequence[SimilaritySource]
    disease_sources: Sequence[SimilaritySource]
    drug_groups: FloatArray | None = None
    disease_groups: FloatArray | None = None
    lab_score: FloatArray | None = None
    excluded_group: str | None = None


@dataclass(frozen=True)
class RankingDataset:
    """The indications and the unnormalized evidence, in which NaN is missing.

    Attributes:
        indication_matrix: A 0/1 float32 matrix of shape (drugs, diseases).
        drug_similarities: By source name, a matrix of shape (drugs, drugs).
        disease_similarities: By source name, a matrix of shape (diseases, diseases).
        lab_score: Shape (drugs, diseases), or None if no pair has a laboratory score.
    """

    indication_matrix: FloatArray
    drug_similarities: dict[str, FloatArray]
    disease_similarities: dict[str, FloatArray]
    lab_score: FloatArray | None = None

    def prepare_inputs(self, seed: int, thread_count: int) -> RankingInputs:
        """Normalize the evidence. `seed` initializes DDR's groups."""
        return build_ranking_inputs(
            prepare_sources(self.drug_similarities, thread_count),
            prepare_sources(self.disease_similarities, thread_count),
            self.lab_score,
            seed,
            thread_count,
        )


def build_ranking_inputs(
    drug_sources: Sequence[SimilaritySource],
    disease_sources: Sequence[SimilaritySource],
    lab_score: FloatArray | None,
    seed: int,
    thread_count: int,
) -> RankingInputs:
    """Fit DDR's groups to the sources, and rescale `lab_score`, in which NaN is missing."""

    def fit_groups(sources: Sequence[SimilaritySource]) -> FloatArray | None:
        rng = np.random.default_rng(seed)
        return SimilarityLoss(sources).fit_groups(_DDR_GROUP_COUNT, rng) if sources else None

    drug_groups, disease_groups = map_in_parallel(
        fit_groups, (drug_sources, disease_sources), thread_count
    )
    if lab_score is not None:
        lab_score = np.nan_to_num(lab_score)
        mean_magnitude = np.abs(lab_score).sum() / max(int(np.count_nonzero(lab_score)), 1)
        lab_score = lab_score / np.float32(mean_magnitude + EPSILON)
    return RankingInputs(drug_sources, disease_sources, drug_groups, disease_groups, lab_score)


def compute_profile_similarity(profiles: FloatArray) -> FloatArray:
    """Return the cosine of the rows of `profiles`, of shape (entities, tests), clipped at 0.

    The result is NaN for an entity whose profile is zero.
    """
    profiles = normalize_rows(profiles)
    profiles[~profiles.any(axis=1)] = np.nan
    return np.clip(profiles @ profiles.T, 0, 1).round(_PROFILE_SIMILARITY_DECIMALS)


def exclude_lab_profile(sources: Sequence[SimilaritySource]) -> list[SimilaritySource]:
    """Return `sources` without the similarity of laboratory profiles."""
    return [source for source in sources if source.name != LAB_PROFILE_SOURCE]
