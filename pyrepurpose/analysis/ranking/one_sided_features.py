"""The features that predict a row's indications from those of the other rows.

Comments assume drugs in the rows. The same code runs on the transposed matrix for diseases. The
degree of a drug or disease is its number of indications.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from pyrepurpose.analysis.ddr.matrix_operations import normalize_rows
from pyrepurpose.analysis.ranking.feature_table import FeatureMatrix
from pyrepurpose.analysis.ranking.neighbors import (
    NeighborWeights,
    compute_max_over_positives,
    invert_regularized,
)
from pyrepurpose.core.typing import FloatArray

# EASE regresses each column on the other columns. The columns' kernel is added as a prior.
_EASE_KERNEL_WEIGHT = 4
_EASE_PENALTY = 3.0
_SMOOTH_RIDGE_PENALTY = 5.0
_RELATIVE_RIDGE_OFFSET = 0.05  # added to the row maximum in the denominator
_PSEUDOCOUNT = 0.5  # added to a degree in a denominator
_POSITIVES_PER_BATCH = 2048


class OneSidedFeatures:
    """Generates the one-sided features one matrix at a time, which bounds memory.

    Args:
        training_labels: A 0/1 matrix of shape (training rows, training columns).
        row_neighbors: The weights of the row entities.
        column_neighbors: The weights of the column entities.
    """

    def __init__(
        self,
        training_labels: FloatArray,
        row_neighbors: NeighborWeights,
        column_neighbors: NeighborWeights,
    ) -> None:
        self._row_neighbors, self._column_neighbors = row_neighbors, column_neighbors
        self._training_labels = np.ascontiguousarray(training_labels)
        self._labels_by_column = sparse.csr_array(training_labels.T)
        self._row_degrees = self._training_labels.sum(axis=1)
        query_shape = (len(row_neighbors.query_rows), training_labels.shape[1])
        self._query_labels = np.zeros(query_shape, np.float32)
        self._query_labels[row_neighbors.is_training] = self._training_labels[
            row_neighbors.self_indices
        ]
        self._sparse_query_labels = sparse.csr_array(self._query_labels)
        # For each pair, the count of other drugs that treat the disease.
        self._column_degrees = training_labels.sum(axis=0) - self._query_labels
        column_kernel = column_neighbors.get_training_block(column_neighbors.kernels.fused.kernel)
        self._ease_precision = invert_regularized(
            self._labels_by_column @ self._training_labels + _EASE_KERNEL_WEIGHT * column_kernel,
            _EASE_PENALTY,
        )
        self._influence = self._sparse_query_labels @ self._ease_precision
        leverage = (self._influence * self._query_labels).sum(axis=1, keepdims=True)
        self._one_minus_leverage = 1 - leverage

    def iter_indication_features(self) -> Iterator[FeatureMatrix]:
        """Yield the features that need no similarity, of shape (query rows, training columns)."""
        yield FeatureMatrix("column_degree", self._column_degrees)
        yield FeatureMatrix(
            "ease_regression", self._predict_ease(self._query_labels, self._influence)
        )
        yield from self._iter_overlap_features()

    def iter_row_popularity_features(self) -> Iterator[FeatureMatrix]:
        """Yield the features that need no label in the column: (query rows, query columns)."""
        rows, columns = self._row_neighbors, self._column_neighbors
        # The neighbors' mean degree, excluding the pair's own column.
        degrees = np.tile(rows.vote @ self._row_degrees, (len(columns.query_rows), 1))
        degrees[columns.is_training] -= self._labels_by_column[columns.self_indices] @ rows.vote.T
        yield FeatureMatrix("neighbor_degree", degrees.T)
        # Well-studied entities are similar to many others.
        for source in rows.kernels.sources:
            centrality = source.excess.mean(axis=1)[rows.query_rows]
            yield FeatureMatrix("source_centrality", np.broadcast_to(centrality, degrees.shape).T)

    def iter_neighbor_features(self) -> Iterator[FeatureMatrix]:
        """Yield the features from similar rows' labels: (query rows, training columns)."""
        rows = self._row_neighbors
        for source, weights in zip(rows.kernels.sources, rows.source_ridges, strict=True):
            yield FeatureMatrix("source_ridge", self._sum_over_positives(weights))
            excess = rows.get_query_block(source.excess)
            yield FeatureMatrix("source_max_similarity", self._compute_max(excess))
            yield FeatureMatrix("source_nearest_similarity", self._expand_rows(excess.max(axis=1)))

        vote, ridge = self._sum_over_positives(rows.vote), self._sum_over_positives(rows.rank_ridge)
        yield FeatureMatrix("vote", vote)
        yield FeatureMatrix("rank_ridge", ridge)
        yield FeatureMatrix("broad_ridge", self._sum_over_positives(rows.broad_ridge))
        spectral_ridge = self._sum_over_positives(rows.spectral_ridge)
        yield FeatureMatrix("spectral_ridge", spectral_ridge)
        yield FeatureMatrix(
            "smooth_spectral_ridge",
            self._sum_over_positives(
                rows.fit_ridge(rows.kernels.spectral_kernel, _SMOOTH_RIDGE_PENALTY)
            ),
        )
        # A neighbor of high degree is weaker evidence for each of its indications.
        yield FeatureMatrix(
            "degree_normalized_vote", self._sum_over_positives(rows.vote / self._row_degrees)
        )
        yield FeatureMatrix(
            "degree_normalized_ridge",
            self._sum_over_positives(rows.spectral_ridge / np.sqrt(self._row_degrees)),
        )
        ridge = np.maximum(ridge, 0)
        yield FeatureMatrix("clipped_ridge", ridge)
        yield FeatureMatrix(
            "relative_ridge", ridge / (ridge.max(axis=1, keepdims=True) + _RELATIVE_RIDGE_OFFSET)
        )
        yield FeatureMatrix("vote_total", self._expand_rows(vote.sum(axis=1)))
        yield from self._iter_similarity_features()
        yield from self._iter_propagation_features(vote, ridge, spectral_ridge)

    def _iter_similarity_features(self) -> Iterator[FeatureMatrix]:
        """Yield summaries of the fused similarity to the disease's other drugs."""
        rows, degrees = self._row_neighbors, self._column_degrees
        excess = rows.get_query_block(rows.kernels.fused.excess)
        excess_sum = self._sum_over_positives(excess)
        yield FeatureMatrix("max_similarity", self._compute_max(excess))
        yield FeatureMatrix("nearest_similarity", self._expand_rows(excess.max(axis=1)))
        fourth_power = np.square(np.square(excess))
        yield FeatureMatrix("similarity_power_4", self._sum_over_positives(fourth_power))
        yield FeatureMatrix(
            "similarity_power_10", self._sum_over_positives(np.square(fourth_power * excess))
        )
        yield FeatureMatrix("neighborhood_density", self._expand_rows(fourth_power.sum(axis=1)))
        yield FeatureMatrix("mean_similarity", excess_sum / (degrees + _PSEUDOCOUNT))
        # The mean similarity among the disease's other drugs is high if they form one class.
        within_sum = self._labels_by_column @ rows.get_training_block(rows.kernels.fused.excess)
        within_sum = (within_sum * self._training_labels.T).sum(axis=1)
        within_sum = within_sum - 2 * self._query_labels * excess_sum
        yield FeatureMatrix("column_cohesion", within_sum / (degrees * (degrees - 1) + 1))

    def _iter_propagation_features(
        self, vote: FloatArray, ridge: FloatArray, spectral_ridge: FloatArray
    ) -> Iterator[FeatureMatrix]:
        """Yield collaborative-filtering features of the drug's predicted indications."""
        uniform_weights = np.ones(len(self._training_labels), np.float32)
        for name, profile in (("vote", vote), ("ridge", ridge)):
            yield FeatureMatrix(f"{name}_walk", self._propagate(profile, uniform_weights))
            yield FeatureMatrix(
                f"{name}_normalized_walk", self._propagate(profile, 1 / self._row_degrees)
            )
        yield FeatureMatrix(
            "predicted_ease_regression", self._predict_ease(ridge, ridge @ self._ease_precision)
        )
        # The cosine of the predicted indications, weighted by rarity, with each training drug's.
        cosine = (
            normalize_rows(np.maximum(spectral_ridge, 0) / (self._column_degrees + 1))
            @ self._labels_by_column
        )
        cosine /= np.sqrt(self._row_degrees)
        self._row_neighbors.clear_self_weights(cosine)
        yield FeatureMatrix(
            "predicted_cosine_sum", self._sum_over_positives(cosine * cosine * cosine)
        )
        yield FeatureMatrix("predicted_cosine_max", self._compute_max(cosine))

    def _iter_overlap_features(self) -> Iterator[FeatureMatrix]:
        """Yield features from drugs that share indications, other than the pair's disease."""
        rows = self._row_neighbors
        overlap = self._sparse_query_labels @ self._training_labels.T
        rows.clear_self_weights(overlap)
        query_degrees = self._query_labels.sum(axis=1, keepdims=True)
        neighbor_degrees = np.maximum(self._row_degrees - 1, 1)
        excess = rows.get_query_block(rows.kernels.fused.excess)
        positive_rows, positive_columns = self._sparse_query_labels.nonzero()
        for name, compute_weights in _OVERLAP_MEASURES.items():
            weights = compute_weights(overlap, query_degrees, neighbor_degrees, excess)
            sums, maxima = self._sum_over_positives(weights), self._compute_max(weights)
            # Recompute each positive pair with its own label removed from the counts.
            for start in range(0, len(positive_rows), _POSITIVES_PER_BATCH):
                batch = slice(start, start + _POSITIVES_PER_BATCH)
                i, j = positive_rows[batch], positive_columns[batch]
                weights = compute_weights(
                    np.maximum(overlap[i] - 1, 0), query_degrees[i] - 1, neighbor_degrees, excess[i]
                )
                weights *= self._labels_by_column[j].toarray()
                sums[i, j], maxima[i, j] = weights.sum(axis=1), weights.max(axis=1)
            yield FeatureMatrix(f"overlap_{name}_sum", sums)
            yield FeatureMatrix(f"overlap_{name}_max", maxima)

    def _sum_over_positives(self, weights: FloatArray) -> FloatArray:
        """Return `weights @ training_labels`."""
        return (self._labels_by_column @ weights.T).T

    def _compute_max(self, weights: FloatArray) -> FloatArray:
        return compute_max_over_positives(weights, self._training_labels)

    def _expand_rows(self, row_values: FloatArray) -> FloatArray:
        return np.broadcast_to(row_values[:, None], self._query_labels.shape)

    def _propagate(self, profile: FloatArray, row_weights: FloatArray) -> FloatArray:
        """Walk from the diseases of `profile` to their other drugs, then to their diseases."""
        weights = profile / (self._column_degrees + 1) @ self._labels_by_column * row_weights
        self._row_neighbors.clear_self_weights(weights)
        return self._sum_over_positives(weights)

    def _predict_ease(self, profile: FloatArray, projected_profile: FloatArray) -> FloatArray:
        """Predict each column of `profile` from its other columns.

        The Sherman-Morrison formula removes the query row from the fit. `projected_profile` is
        `profile @ _ease_precision`.
        """
        scaled_influence = self._influence / self._one_minus_leverage
        correction = scaled_influence * (self._influence * profile).sum(axis=1, keepdims=True)
        return profile - (projected_profile + correction) / (
            self._ease_precision.diagonal() + scaled_influence * self._influence
        )


def _compute_squared_cosine(
    overlap: FloatArray, query_degrees: FloatArray, neighbor_degrees: FloatArray, excess: FloatArray
) -> FloatArray:
    return overlap**2 / (np.maximum(query_degrees, 1) * neighbor_degrees)


def _compute_squared_containment(
    overlap: FloatArray, query_degrees: FloatArray, neighbor_degrees: FloatArray, excess: FloatArray
) -> FloatArray:
    return (overlap / (query_degrees + _PSEUDOCOUNT)) ** 2


def _compute_similarity_weighted_cosine(
    overlap: FloatArray, query_degrees: FloatArray, neighbor_degrees: FloatArray, excess: FloatArray
) -> FloatArray:
    return (
        np.sqrt(_compute_squared_cosine(overlap, query_degrees, neighbor_degrees, excess)) * excess
    )


_OVERLAP_MEASURES = {
    "cosine": _compute_squared_cosine,
    "containment": _compute_squared_containment,
    "similarity": _compute_similarity_weighted_cosine,
}
