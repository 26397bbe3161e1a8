"""Bicluster a score matrix, as in the heat map of the connectivity map paper."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.utils.extmath import randomized_svd

from pyrepurpose.core.typing import FloatArray, IntArray

_COMPONENT_COUNT = 40
_MAX_CLUSTER_COUNT = 20
# Added to each vector's norm before normalizing, so that near-zero vectors stay near zero.
_RELATIVE_NORM_OFFSET = 0.1
_ABSOLUTE_NORM_OFFSET = 1e-12


@dataclass(frozen=True)
class AxisClustering:
    """The 0-based dendrogram `positions` and cluster `labels` of the rows, or of the columns."""

    positions: IntArray
    labels: IntArray

    def build_indicator_matrix(self) -> FloatArray:
        """Return the 0/1 membership matrix, of shape (entities, clusters)."""
        return np.eye(self.labels.max() + 1)[self.labels]


def compute_biclusters(scores: FloatArray, seed: int) -> tuple[AxisClustering, AxisClustering]:
    """Cluster the rows and the columns of `scores` by Ward's method on a truncated SVD.

    The vectors are normalized, so rows cluster by their pattern of scores, not by its magnitude.
    """
    left, singular_values, right = randomized_svd(
        scores, min(_COMPONENT_COUNT, *scores.shape), random_state=seed
    )
    return _cluster_points(left * singular_values), _cluster_points(right.T * singular_values)


def _cluster_points(points: FloatArray) -> AxisClustering:
    if len(points) == 1:
        return AxisClustering(np.zeros(1, np.intp), np.zeros(1, np.intp))
    norms = np.linalg.norm(points, axis=1, keepdims=True)
    norms = norms + _RELATIVE_NORM_OFFSET * norms.mean() + _ABSOLUTE_NORM_OFFSET
    linkage = hierarchy.ward(pdist(points / norms))
    leaf_order = hierarchy.leaves_list(linkage)
    cluster_count = min(round(len(points) ** 0.5), _MAX_CLUSTER_COUNT)
    leaf_labels = hierarchy.fcluster(linkage, cluster_count, "maxclust")[leaf_order]
    positions = np.argsort(leaf_order)
    # Renumber the clusters in dendrogram order.
    labels = np.cumsum(np.diff(leaf_labels, prepend=leaf_labels[0]) != 0)[positions]
    return AxisClustering(positions, labels)
