"""The ranking's features: their names, groups, requirements and constants.

A feature enters the networks as `arcsinh(value / scale)`. docs/ranking.md describes each one.
"""

from dataclasses import dataclass, replace
from enum import IntFlag
from typing import NamedTuple

from pyrepurpose.core.typing import FloatArray

# Each group is a `from_` column of `results.candidate`.
FEATURE_GROUPS = (
    POPULARITY := "popularity",
    SIMILAR_DRUGS := "similar_drugs",
    SIMILAR_DISEASES := "similar_diseases",
    BOTH_SIMILAR := "both_similar",
    SHARED_INDICATIONS := "shared_indications",
    DDR := "ddr",
    LABORATORY := "laboratory",
)


class EvidenceFlags(IntFlag):
    """The evidence that a feature requires, or that is available for a pair."""

    NONE = 0
    DISEASE_INDICATIONS = 1  # another drug treats the disease
    DRUG_INDICATIONS = 2  # the drug treats another disease
    DRUG_SIMILARITY = 4  # a source covers the drug
    DISEASE_SIMILARITY = 8  # a source covers the disease

    def transpose(self) -> EvidenceFlags:
        """Return the flags with the roles of drug and disease exchanged."""
        return EvidenceFlags(sum(_TRANSPOSED_FLAGS[flag] for flag in self))


_TRANSPOSED_FLAGS = {
    EvidenceFlags.DISEASE_INDICATIONS: EvidenceFlags.DRUG_INDICATIONS,
    EvidenceFlags.DRUG_INDICATIONS: EvidenceFlags.DISEASE_INDICATIONS,
    EvidenceFlags.DRUG_SIMILARITY: EvidenceFlags.DISEASE_SIMILARITY,
    EvidenceFlags.DISEASE_SIMILARITY: EvidenceFlags.DRUG_SIMILARITY,
}


@dataclass(frozen=True)
class FeatureSpec:
    """The constants of one feature.

    Attributes:
        name: The key in `FEATURE_SPECS`.
        group: The member of `FEATURE_GROUPS` that its contribution is reported under.
        requires: The evidence without which its value is undefined and unused.
        scale: The transform is about linear below this value and logarithmic above it.
        prior_weight: The prior mean of its linear coefficient in the log-odds.
    """

    name: str
    group: str
    requires: EvidenceFlags
    scale: float
    prior_weight: float = 0.0

    def transpose(self) -> FeatureSpec:
        """Return the spec of this one-sided feature when diseases are in the rows."""
        group = SIMILAR_DISEASES if self.group == SIMILAR_DRUGS else self.group
        return replace(self, group=group, requires=self.requires.transpose())


class FeatureMatrix(NamedTuple):
    """The untransformed `values`, of shape (rows, columns), of the feature `name`."""

    name: str
    values: FloatArray


_BOTH_SIMILARITIES = EvidenceFlags.DRUG_SIMILARITY | EvidenceFlags.DISEASE_SIMILARITY
_BOTH_INDICATIONS = EvidenceFlags.DRUG_INDICATIONS | EvidenceFlags.DISEASE_INDICATIONS
_COLUMN_LABELS = EvidenceFlags.DISEASE_INDICATIONS
_NEIGHBOR_LABELS = EvidenceFlags.DRUG_SIMILARITY | _COLUMN_LABELS

# In column order. A feature with `source` in its name has one column for each similarity source.
_SPECS = (
    # Two-sided: the indications of similar drugs for similar diseases.
    FeatureSpec("pair_vote", BOTH_SIMILAR, _BOTH_SIMILARITIES, 0.002, prior_weight=0.3),
    FeatureSpec("pair_rank_ridge", BOTH_SIMILAR, _BOTH_SIMILARITIES, 0.005),
    FeatureSpec("pair_broad_ridge", BOTH_SIMILAR, _BOTH_SIMILARITIES, 0.005),
    FeatureSpec("pair_spectral_ridge", BOTH_SIMILAR, _BOTH_SIMILARITIES, 0.005),
    FeatureSpec("pair_drug_source_ridge", BOTH_SIMILAR, _BOTH_SIMILARITIES, 0.005),
    FeatureSpec("pair_disease_source_ridge", BOTH_SIMILAR, _BOTH_SIMILARITIES, 0.005),
    FeatureSpec("pair_ddr_ridge", DDR, _BOTH_SIMILARITIES, 0.005),
    # One-sided: specified with drugs in the rows, and computed again with diseases in the rows.
    FeatureSpec("column_degree", POPULARITY, _COLUMN_LABELS, 0.5, prior_weight=0.3),
    FeatureSpec("ease_regression", SHARED_INDICATIONS, _BOTH_INDICATIONS, 0.02, prior_weight=0.3),
    FeatureSpec("overlap_cosine_sum", SHARED_INDICATIONS, _BOTH_INDICATIONS, 0.03),
    FeatureSpec("overlap_cosine_max", SHARED_INDICATIONS, _BOTH_INDICATIONS, 0.5),
    FeatureSpec("overlap_containment_sum", SHARED_INDICATIONS, _BOTH_INDICATIONS, 0.03),
    FeatureSpec("overlap_containment_max", SHARED_INDICATIONS, _BOTH_INDICATIONS, 0.5),
    FeatureSpec("overlap_similarity_sum", SHARED_INDICATIONS, _BOTH_INDICATIONS, 0.03),
    FeatureSpec("overlap_similarity_max", SHARED_INDICATIONS, _BOTH_INDICATIONS, 0.5),
    FeatureSpec("neighbor_degree", POPULARITY, EvidenceFlags.DRUG_SIMILARITY, 0.2),
    FeatureSpec("source_centrality", POPULARITY, EvidenceFlags.DRUG_SIMILARITY, 0.03),
    FeatureSpec("source_ridge", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.02),
    FeatureSpec("source_max_similarity", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.5),
    FeatureSpec("source_nearest_similarity", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.5),
    FeatureSpec("vote", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.005, prior_weight=0.7),
    FeatureSpec("rank_ridge", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.02),
    FeatureSpec("broad_ridge", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.02),
    FeatureSpec("spectral_ridge", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.02),
    FeatureSpec("smooth_spectral_ridge", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.01),
    FeatureSpec("degree_normalized_vote", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.002),
    FeatureSpec("degree_normalized_ridge", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.01),
    FeatureSpec("clipped_ridge", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 1.0),
    FeatureSpec("relative_ridge", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 1.0),
    FeatureSpec("vote_total", POPULARITY, _NEIGHBOR_LABELS, 0.2),
    FeatureSpec("max_similarity", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.5, prior_weight=1.0),
    FeatureSpec("nearest_similarity", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.5),
    FeatureSpec("similarity_power_4", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.02),
    FeatureSpec("similarity_power_10", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.02),
    FeatureSpec("neighborhood_density", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.2),
    FeatureSpec("mean_similarity", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.05),
    FeatureSpec("column_cohesion", SIMILAR_DRUGS, _NEIGHBOR_LABELS, 0.1),
    FeatureSpec("vote_walk", SHARED_INDICATIONS, _NEIGHBOR_LABELS, 0.005),
    FeatureSpec("vote_normalized_walk", SHARED_INDICATIONS, _NEIGHBOR_LABELS, 0.002),
    FeatureSpec("ridge_walk", SHARED_INDICATIONS, _NEIGHBOR_LABELS, 0.005),
    FeatureSpec("ridge_normalized_walk", SHARED_INDICATIONS, _NEIGHBOR_LABELS, 0.002),
    FeatureSpec("predicted_ease_regression", SHARED_INDICATIONS, _NEIGHBOR_LABELS, 0.02),
    FeatureSpec("predicted_cosine_sum", SHARED_INDICATIONS, _NEIGHBOR_LABELS, 0.02),
    FeatureSpec("predicted_cosine_max", SHARED_INDICATIONS, _NEIGHBOR_LABELS, 0.2),
    # It requires nothing, so every pair has at least one feature.
    FeatureSpec("lab_score", LABORATORY, EvidenceFlags.NONE, 1.0, prior_weight=1.0),
)
FEATURE_SPECS = {spec.name: spec for spec in _SPECS}
