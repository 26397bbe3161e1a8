import numpy as np
import pytest

from pyrepurpose.analysis.ranking.clusters import compute_biclusters


@pytest.mark.filterwarnings("error")
def test_constant_scores_form_one_cluster():
    clusterings = compute_biclusters(np.zeros((6, 6)), seed=0)
    assert not any(clustering.labels.any() for clustering in clusterings)


def test_biclustering_recovers_planted_blocks():
    rng = np.random.default_rng(0)
    groups = [rng.permutation(count) % 3 for count in (30, 9)]
    scores = (groups[0][:, None] == groups[1]) + rng.normal(0, 0.1, (30, 9))
    for expected, clustering in zip(groups, compute_biclusters(scores, seed=0), strict=True):
        order, labels = np.argsort(clustering.positions), clustering.labels
        assert np.count_nonzero(np.diff(expected[order])) == 2
        assert (np.diff(labels[order]) >= 0).all()
        assert all(len(set(expected[labels == label])) == 1 for label in set(labels))
