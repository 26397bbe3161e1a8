"""Compute features of drug-disease pairs that do not depend on the pair's own label.

Each feature excludes the drug's row of the indication matrix, the disease's column, both, or the
single cell, in closed form. A model for new drugs can therefore be trained on known drugs.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import call

import numpy as np
from scipy import sparse

from pyrepurpose.analysis.ranking.feature_table import (
    FEATURE_SPECS,
    EvidenceFlags,
    FeatureMatrix,
    FeatureSpec,
)
from pyrepurpose.analysis.ranking.fusion import EntityKernels
from pyrepurpose.analysis.ranking.neighbors import NeighborWeights
from pyrepurpose.analysis.ranking.one_sided_features import OneSidedFeatures
from pyrepurpose.core.parallel import map_in_parallel
from pyrepurpose.core.typing import FloatArray, IntArray

_MIN_FLOAT16_PAIR_COUNT = 4_000_000  # float16 halves the memory and keeps three digits

type _FeatureColumn = tuple[FeatureSpec, FloatArray]


@dataclass(frozen=True)
class PairFeatures:
    """The transformed features of a list of pairs.

    Attributes:
        specs: The spec of each column.
        columns: For each spec, a vector of shape (pairs,).
        available: Shape (pairs,). The `EvidenceFlags` of each pair, as uint8. A value is undefined
            if the pair lacks evidence that its spec requires.
    """

    specs: tuple[FeatureSpec, ...]
    columns: list[FloatArray]
    available: IntArray

    def drop_all_pairs(self) -> PairFeatures:
        """Return features with the same columns and no pairs."""
        return PairFeatures(self.specs, [column[:0] for column in self.columns], self.available[:0])

    def select(self, pair_indices: IntArray, column_indices: list[int]) -> FloatArray:
        """Return a float32 matrix of shape (len(pair_indices), len(column_indices))."""
        columns = [self.columns[index][pair_indices] for index in column_indices]
        return np.array(columns, np.float32).T


def compute_indication_flags(indication_matrix: FloatArray) -> IntArray:
    """Return each pair's `DISEASE_INDICATIONS` and `DRUG_INDICATIONS` flags, as uint8."""
    has_other_drug = indication_matrix.sum(axis=0) > indication_matrix
    has_other_disease = indication_matrix.sum(axis=1, keepdims=True) > indication_matrix
    flags = has_other_drug * np.uint8(EvidenceFlags.DISEASE_INDICATIONS)
    return flags + has_other_disease * np.uint8(EvidenceFlags.DRUG_INDICATIONS)


def compute_pair_features(
    indication_matrix: FloatArray,
    drug_kernels: EntityKernels,
    disease_kernels: EntityKernels,
    lab_score: FloatArray | None,
    drug_index: IntArray,
    disease_index: IntArray,
    thread_count: int,
) -> PairFeatures:
    """Compute the features of the pairs `(drug_index[k], disease_index[k])`.

    Args:
        indication_matrix: A nonzero 0/1 float32 matrix of shape (drugs, diseases).
        drug_kernels: The drug similarities.
        disease_kernels: The disease similarities.
        lab_score: Shape (drugs, diseases). None is treated as all zeros.
        drug_index: Shape (pairs,).
        disease_index: Shape (pairs,).
        thread_count: Does not affect the result.
    """
    training_drugs = np.flatnonzero(indication_matrix.any(axis=1))
    training_diseases = np.flatnonzero(indication_matrix.any(axis=0))
    training_labels = indication_matrix[np.ix_(training_drugs, training_diseases)]
    drug_neighbors, disease_neighbors = map_in_parallel(
        lambda arguments: NeighborWeights(*arguments),
        (
            (drug_kernels, np.unique(drug_index), training_drugs),
            (disease_kernels, np.unique(disease_index), training_diseases),
        ),
        thread_count,
    )
    drugs = _PairAxis.from_neighbors(drug_neighbors, drug_index)
    diseases = _PairAxis.from_neighbors(disease_neighbors, disease_index)
    two_sided = _iter_two_sided_features(training_labels, drug_neighbors, disease_neighbors)
    tasks: list[Callable[[], list[_FeatureColumn]]] = [
        partial(_gather_columns, two_sided, drugs.query_index, diseases.query_index),
        partial(_gather_one_sided_columns, training_labels, drugs, diseases),
        lambda: [
            (spec.transpose(), values)
            for spec, values in _gather_one_sided_columns(training_labels.T, diseases, drugs)
        ],
    ]
    feature_columns = list(chain(*map_in_parallel(call, tasks, thread_count)))
    if lab_score is None:
        lab_score = np.zeros_like(indication_matrix)
    feature_columns += _gather_columns(
        [FeatureMatrix("lab_score", lab_score)], drug_index, disease_index
    )
    specs, columns = zip(*feature_columns, strict=True)

    available = compute_indication_flags(indication_matrix)[drug_index, disease_index]
    for kernels, entity_index, flag in (
        (drug_kernels, drug_index, EvidenceFlags.DRUG_SIMILARITY),
        (disease_kernels, disease_index, EvidenceFlags.DISEASE_SIMILARITY),
    ):
        available += kernels.fused.is_covered[entity_index] * np.uint8(flag)
    return PairFeatures(specs, list(columns), available)


@dataclass(frozen=True)
class _PairAxis:
    """The drug or the disease of each pair, as an index into all entities and into query rows."""

    neighbors: NeighborWeights
    entity_index: IntArray
    query_index: IntArray

    @classmethod
    def from_neighbors(cls, neighbors: NeighborWeights, entity_index: IntArray) -> _PairAxis:
        return cls(neighbors, entity_index, _find_indices(neighbors.query_rows, entity_index))


def _find_indices(rows: IntArray, requested_rows: IntArray) -> IntArray:
    """Return the index in `rows` of each of `requested_rows`, or 0 if it is absent."""
    indices = np.zeros(max(rows.max(), requested_rows.max()) + 1, np.intp)
    indices[rows] = np.arange(len(rows))
    return indices[requested_rows]


def _gather_columns(
    matrices: Iterable[FeatureMatrix], row_index: IntArray, column_index: IntArray
) -> list[_FeatureColumn]:
    """Select the cells `(row_index[k], column_index[k])` of each matrix and transform them."""
    dtype = np.float32 if len(row_index) < _MIN_FLOAT16_PAIR_COUNT else np.float16
    columns: list[_FeatureColumn] = []
    for name, values in matrices:
        spec = FEATURE_SPECS[name]
        scale = np.float32(spec.scale)
        columns.append((spec, np.arcsinh(values[row_index, column_index] / scale).astype(dtype)))
    return columns


def _gather_one_sided_columns(
    training_labels: FloatArray, rows: _PairAxis, columns: _PairAxis
) -> list[_FeatureColumn]:
    features = OneSidedFeatures(training_labels, rows.neighbors, columns.neighbors)
    # A pair outside the training columns gets the values of column 0, which its flags exclude.
    training_index = _find_indices(columns.neighbors.training_rows, columns.entity_index)
    result = _gather_columns(features.iter_indication_features(), rows.query_index, training_index)
    if rows.neighbors.kernels.sources:
        result += _gather_columns(
            features.iter_row_popularity_features(), rows.query_index, columns.query_index
        )
        result += _gather_columns(
            features.iter_neighbor_features(), rows.query_index, training_index
        )
    return result


def _iter_two_sided_features(
    training_labels: FloatArray, drugs: NeighborWeights, diseases: NeighborWeights
) -> Iterator[FeatureMatrix]:
    """Yield the features that exclude the pair's row and column: (query drugs, query diseases)."""
    labels = sparse.csr_array(training_labels)

    def predict(name: str, drug_weights: FloatArray, disease_weights: FloatArray) -> FeatureMatrix:
        return FeatureMatrix(name, drug_weights @ (labels @ disease_weights.T))

    yield predict("pair_vote", drugs.vote, diseases.vote)
    yield predict("pair_rank_ridge", drugs.rank_ridge, diseases.rank_ridge)
    yield predict("pair_broad_ridge", drugs.broad_ridge, diseases.broad_ridge)
    yield predict("pair_spectral_ridge", drugs.spectral_ridge, diseases.spectral_ridge)
    for weights in drugs.source_ridges:
        yield predict("pair_drug_source_ridge", weights, diseases.spectral_ridge)
    for weights in diseases.source_ridges:
        yield predict("pair_disease_source_ridge", drugs.spectral_ridge, weights)
    # DDR's UΛV', with Λ from ridge regression, which has a closed leave-one-out form.
    u, v = drugs.kernels.ddr_groups, diseases.kernels.ddr_groups
    if u is not None and v is not None:
        yield predict("pair_ddr_ridge", drugs.fit_ridge(u @ u.T), diseases.fit_ridge(v @ v.T))
