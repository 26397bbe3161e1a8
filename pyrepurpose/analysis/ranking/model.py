"""Score pairs by cross-fitting, so that no score depends on its own pair's label.

The features exclude the label in closed form. The fitted parameters must exclude it too: the
diseases are split into folds, and each fold is scored by source weights and ensembles that were
trained without the indications of its diseases.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from pyrepurpose.analysis.ddr.matrix_operations import EPSILON, has_positive_entry
from pyrepurpose.analysis.ranking.ensemble import Ensemble, TrainingExamples, train_ensemble
from pyrepurpose.analysis.ranking.feature_table import (
    FEATURE_GROUPS,
    LABORATORY,
    POPULARITY,
    EvidenceFlags,
)
from pyrepurpose.analysis.ranking.features import PairFeatures, compute_pair_features
from pyrepurpose.analysis.ranking.fusion import EntityKernels, fuse_sources
from pyrepurpose.analysis.ranking.inputs import RankingInputs
from pyrepurpose.analysis.ranking.network import MEMBER_COUNT
from pyrepurpose.core.parallel import map_in_parallel
from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray

CONTRIBUTION_NAMES = ("baseline", *FEATURE_GROUPS)

# More folds hold out fewer labels from each model: slightly more accurate, proportionally slower.
_MIN_FOLD_COUNT, _MAX_FOLD_COUNT = 4, 8
_DISEASES_PER_FOLD = 32
_LARGE_PAIR_COUNT = 1_000_000  # from this size, the fold count is the minimum
_MAX_CONCURRENT_PAIRS = 24_000_000  # bounds the concurrent folds times the size of the matrix
_PAIRS_PER_BATCH = 2048  # keeps the hidden layer in the CPU cache

_SAMPLED_NEGATIVES_PER_POSITIVE = 12
_MAX_SAMPLED_POSITIVES = 10_000
_SAMPLING_KERNEL_POWER = 3

# If nearly every drug has a recorded indication, a drug without one probably has an unrecorded
# one. The same holds for diseases. The offset falls to 0 as such entities become half of all.
_MAX_COLD_START_LOG_ODDS = 0.9


@dataclass(frozen=True)
class RankingOptions:
    """The `seed` determines the result; `thread_count` does not affect it."""

    seed: int
    thread_count: int


@dataclass(frozen=True)
class RankingScores:
    """The float32 output of `rank_pairs`; 0 for pairs that were not requested.

    Attributes:
        member_log_odds: Shape (members, drugs, diseases).
        contributions: Shape (len(CONTRIBUTION_NAMES), drugs, diseases); they sum to the log-odds.
    """

    member_log_odds: FloatArray
    contributions: FloatArray

    def compute_log_odds(self) -> FloatArray:
        """Return the mean over the members, of shape (drugs, diseases)."""
        return self.member_log_odds.mean(axis=0)


def rank_pairs(
    indication_matrix: FloatArray,
    inputs: RankingInputs,
    options: RankingOptions,
    is_requested: BoolArray | None = None,
) -> RankingScores:
    """Score drug-disease pairs.

    Args:
        indication_matrix: A nonzero 0/1 float32 matrix of shape (drugs, diseases).
        inputs: The other evidence.
        options: The seed and the thread count.
        is_requested: Shape (drugs, diseases). The pairs to score; all by default.
    """
    shape = indication_matrix.shape
    scores = RankingScores(
        np.zeros((MEMBER_COUNT, *shape), np.float32),
        np.zeros((len(CONTRIBUTION_NAMES), *shape), np.float32),
    )
    fold_count = _choose_fold_count(*shape)
    disease_folds = np.random.default_rng(options.seed).permutation(shape[1]) % fold_count
    concurrent_folds = min(
        options.thread_count, fold_count, max(_MAX_CONCURRENT_PAIRS // indication_matrix.size, 1)
    )
    threads_per_fold = options.thread_count // concurrent_folds

    def score_fold(fold: int) -> None:
        is_in_fold = np.broadcast_to(disease_folds == fold, shape)
        drug_index, disease_index = np.nonzero(
            is_in_fold if is_requested is None else is_in_fold & is_requested
        )
        if len(drug_index):
            seed = (options.seed, fold)
            model = _FoldModel(
                indication_matrix, disease_folds != fold, inputs, seed, threads_per_fold
            )
            model.score_pairs(indication_matrix, drug_index, disease_index, scores)

    map_in_parallel(score_fold, range(fold_count), concurrent_folds)
    return scores


def _choose_fold_count(drug_count: int, disease_count: int) -> int:
    if drug_count * disease_count >= _LARGE_PAIR_COUNT:
        return _MIN_FOLD_COUNT
    return min(max(disease_count // _DISEASES_PER_FOLD, _MIN_FOLD_COUNT), _MAX_FOLD_COUNT)


class _FoldModel:
    """The parameters that are fitted to the indications of the diseases outside one fold."""

    def __init__(
        self,
        indication_matrix: FloatArray,
        is_training_disease: BoolArray,
        inputs: RankingInputs,
        seed: tuple[int, int],
        thread_count: int,
    ) -> None:
        self._inputs, self._seed, self._thread_count = inputs, seed, thread_count
        training_matrix = indication_matrix * is_training_disease
        self._cold_start_log_odds = {
            EvidenceFlags.DRUG_INDICATIONS: _compute_cold_start_log_odds(
                has_positive_entry(training_matrix)
            ),
            EvidenceFlags.DISEASE_INDICATIONS: _compute_cold_start_log_odds(
                has_positive_entry(training_matrix.T)[is_training_disease]
            ),
        }
        self._drug_kernels, self._disease_kernels = map_in_parallel(
            lambda arguments: fuse_sources(*arguments),
            (
                (inputs.drug_sources, inputs.drug_groups, training_matrix),
                (inputs.disease_sources, inputs.disease_groups, training_matrix.T),
            ),
            thread_count,
        )
        drug_index, self._disease_index, self._sampling_weights = _sample_training_pairs(
            training_matrix, self._drug_kernels, self._disease_kernels, np.random.default_rng(seed)
        )
        self._labels = training_matrix[drug_index, self._disease_index]
        self._training_features = (
            self._compute_features(training_matrix, drug_index, self._disease_index)
            if len(drug_index)
            else None
        )

    def score_pairs(
        self,
        indication_matrix: FloatArray,
        drug_index: IntArray,
        disease_index: IntArray,
        output: RankingScores,
    ) -> None:
        """Write the pairs' scores to `output`, with one ensemble per combination of evidence."""
        features = self._compute_features(indication_matrix, drug_index, disease_index)
        training_features = self._training_features or features.drop_all_pairs()
        for available in map(EvidenceFlags, np.unique(features.available).tolist()):
            column_indices = [
                index
                for index, spec in enumerate(features.specs)
                if spec.requires in available and spec.group != self._inputs.excluded_group
            ]
            ensemble = self._train_ensemble(training_features, available, column_indices)
            pair_indices = np.flatnonzero(features.available == available)
            pairs = (drug_index, disease_index)
            map_in_parallel(
                partial(_score_batch, ensemble, features, column_indices, pairs, output),
                np.split(
                    pair_indices, range(_PAIRS_PER_BATCH, len(pair_indices), _PAIRS_PER_BATCH)
                ),
                self._thread_count,
            )

    def _compute_features(
        self, indication_matrix: FloatArray, drug_index: IntArray, disease_index: IntArray
    ) -> PairFeatures:
        return compute_pair_features(
            indication_matrix,
            self._drug_kernels,
            self._disease_kernels,
            self._inputs.lab_score,
            drug_index,
            disease_index,
            self._thread_count,
        )

    def _train_ensemble(
        self, features: PairFeatures, available: EvidenceFlags, column_indices: list[int]
    ) -> Ensemble:
        """Train on `column_indices` of the pairs that have at least the evidence `available`."""
        pair_indices = np.flatnonzero((features.available & available.value) == available.value)
        specs = [features.specs[index] for index in column_indices]
        ensemble = train_ensemble(
            TrainingExamples(
                features.select(pair_indices, column_indices),
                self._labels[pair_indices],
                self._sampling_weights[pair_indices],
                self._disease_index[pair_indices],
            ),
            prior_weights=np.array([spec.prior_weight for spec in specs], np.float32),
            is_monotone=np.array([spec.group == LABORATORY for spec in specs]),
            is_fallback=np.array(
                [spec.group == POPULARITY and spec.prior_weight > 0 for spec in specs]
            ),
            for_new_diseases=EvidenceFlags.DISEASE_INDICATIONS not in available,
            rng=np.random.default_rng((*self._seed, available.value)),
        )
        cold_start = sum(
            offset for flag, offset in self._cold_start_log_odds.items() if flag not in available
        )
        return replace(ensemble, output_bias=ensemble.output_bias + cold_start)


def _score_batch(
    ensemble: Ensemble,
    features: PairFeatures,
    column_indices: list[int],
    pairs: tuple[IntArray, IntArray],
    output: RankingScores,
    batch: IntArray,
) -> None:
    log_odds, feature_contributions = ensemble.predict(features.select(batch, column_indices))
    group_indices = [
        CONTRIBUTION_NAMES.index(features.specs[index].group) for index in column_indices
    ]
    group_indicators = np.eye(len(CONTRIBUTION_NAMES), dtype=np.float32)[group_indices]
    contributions = feature_contributions @ group_indicators
    contributions[:, 0] = log_odds.mean(axis=1) - contributions.sum(axis=1)  # the baseline
    drug_index, disease_index = (entity_index[batch] for entity_index in pairs)
    output.member_log_odds[:, drug_index, disease_index] = log_odds.T
    output.contributions[:, drug_index, disease_index] = contributions.T


def _compute_cold_start_log_odds(has_indication: BoolArray) -> float:
    unlabeled_ratio = float((~has_indication).sum() / max(int(has_indication.sum()), 1))
    return _MAX_COLD_START_LOG_ODDS * max(1 - unlabeled_ratio, 0)


def _sample_training_pairs(
    training_matrix: FloatArray,
    drug_kernels: EntityKernels,
    disease_kernels: EntityKernels,
    rng: np.random.Generator,
) -> tuple[IntArray, IntArray, FloatArray]:
    """Sample the positives, and negatives by importance: more often if similar to a positive.

    Returns the drug index, disease index and inverse-probability weight of each sampled pair.
    """
    labels = sparse.csr_array(training_matrix)
    importance = drug_kernels.fused.kernel**_SAMPLING_KERNEL_POWER @ labels
    importance += labels @ disease_kernels.fused.kernel**_SAMPLING_KERNEL_POWER
    is_eligible = np.outer(training_matrix.any(axis=1), training_matrix.any(axis=0))
    mean_importance = importance[is_eligible].sum() / max(is_eligible.sum(), 1)
    importance = (importance + mean_importance + EPSILON) * is_eligible
    positive_count = training_matrix.sum()
    negative_count = _SAMPLED_NEGATIVES_PER_POSITIVE * positive_count
    probability = np.minimum(importance * (negative_count / (importance.sum() + EPSILON)), 1)
    probability[training_matrix > 0] = 1
    probability *= min(1, _MAX_SAMPLED_POSITIVES / max(float(positive_count), 1))
    drug_index, disease_index = np.nonzero(
        rng.random(training_matrix.shape, np.float32) < probability
    )
    return drug_index, disease_index, probability.max() / probability[drug_index, disease_index]
