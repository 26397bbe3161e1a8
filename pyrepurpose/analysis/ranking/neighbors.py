"""Leave-one-out linear predictors of a row's indications from those of the other rows."""

import numpy as np
from scipy import linalg

from pyrepurpose.analysis.ddr.sources import compute_vote_weights
from pyrepurpose.analysis.ranking.fusion import EntityKernels
from pyrepurpose.core.typing import FloatArray, IntArray

_RIDGE_PENALTY = 1.0


class NeighborWeights:
    """Weight matrices of shape (query rows, training rows). A row has no weight on itself.

    Attributes:
        kernels: The similarities of the entity type.
        query_rows: The sorted indices of the entities to predict.
        training_rows: The sorted indices of the entities that have an indication.
        is_training: Shape (query rows,). Whether the query row is also a training row.
        self_indices: For each query row with `is_training`, its index in `training_rows`.
        vote: Nearest-neighbor weights from the fused similarity.
        rank_ridge: Kernel ridge weights from `kernels.fused.kernel`.
        broad_ridge: Kernel ridge weights from `kernels.broad_kernel`.
        spectral_ridge: Kernel ridge weights from `kernels.spectral_kernel`.
        source_ridges: Kernel ridge weights from each of `kernels.sources`.
    """

    def __init__(
        self, kernels: EntityKernels, query_rows: IntArray, training_rows: IntArray
    ) -> None:
        self.kernels, self.query_rows, self.training_rows = kernels, query_rows, training_rows
        self.is_training = np.isin(query_rows, training_rows)
        self.self_indices = np.searchsorted(training_rows, query_rows[self.is_training])
        self.vote = compute_vote_weights(
            self.get_query_block(kernels.fused.excess), self.get_query_block(kernels.fused.affinity)
        )
        self.rank_ridge = self.fit_ridge(kernels.fused.kernel)
        self.broad_ridge = self.fit_ridge(kernels.broad_kernel)
        self.spectral_ridge = self.fit_ridge(kernels.spectral_kernel)
        self.source_ridges = [self.fit_ridge(source.kernel) for source in kernels.sources]

    def get_query_block(self, matrix: FloatArray) -> FloatArray:
        """Return the (query rows, training rows) block of a square `matrix` over all entities."""
        return matrix[self.query_rows].take(self.training_rows, axis=1)

    def get_training_block(self, matrix: FloatArray) -> FloatArray:
        """Return the (training rows, training rows) block of a square `matrix`."""
        return matrix[self.training_rows].take(self.training_rows, axis=1)

    def clear_self_weights(self, weights: FloatArray) -> None:
        """Set the weight of each query row on itself to 0, in place."""
        weights[self.is_training, self.self_indices] = 0

    def fit_ridge(self, kernel: FloatArray, penalty: float = _RIDGE_PENALTY) -> FloatArray:
        """Return kernel ridge weights; for a training row, the closed-form leave-one-out fit."""
        precision = invert_regularized(self.get_training_block(kernel), penalty)
        weights = np.empty((len(self.query_rows), len(self.training_rows)), np.float32)
        unlabeled_rows = self.query_rows[~self.is_training]
        weights[~self.is_training] = kernel[np.ix_(unlabeled_rows, self.training_rows)] @ precision
        weights[self.is_training] = (
            precision[self.self_indices] / -precision.diagonal()[self.self_indices, None]
        )
        self.clear_self_weights(weights)
        return weights


def compute_max_over_positives(weights: FloatArray, labels: FloatArray) -> FloatArray:
    """Return, at (i, j), the maximum of `weights[i, k]` over the k with `labels[k, j] > 0`.

    The result has shape (rows of `weights`, columns of `labels`) and is at least 0.
    """
    transposed = np.ascontiguousarray(weights.T)
    return np.array([transposed[column > 0].max(axis=0, initial=0) for column in labels.T]).T


def invert_regularized(gram: FloatArray, penalty: float) -> FloatArray:
    """Return the inverse of `gram + penalty * I`. Overwrites `gram`."""
    gram[np.diag_indices(len(gram))] += penalty
    return linalg.inv(gram, assume_a="pos", check_finite=False)
