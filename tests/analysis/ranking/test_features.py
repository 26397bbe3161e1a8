import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyrepurpose.analysis.ranking.feature_table import FEATURE_SPECS, EvidenceFlags
from pyrepurpose.analysis.ranking.features import compute_pair_features
from tests.support.ranking import fuse_dataset_sources, simulate_dataset

pytestmark = pytest.mark.usefixtures("one_thread")


@settings(max_examples=15)
@given(seed=st.integers(0, 999), index=st.integers(0, 30 * 20 - 1))
def test_available_features_are_independent_of_pair_label(seed, index):
    dataset = simulate_dataset(30, 20, 3, seed)
    original, kernels = dataset.indication_matrix, fuse_dataset_sources(dataset)
    cell = index if seed % 2 else np.flatnonzero(original)[index % int(original.sum())]
    flipped = original.copy()
    flipped.flat[cell] = 1 - flipped.flat[cell]
    pair = np.unravel_index([cell], flipped.shape)
    before, after = (
        compute_pair_features(labels, *kernels, None, *pair, thread_count=1)
        for labels in (original, flipped)
    )
    available = EvidenceFlags(int(before.available[0]))
    columns = [column for column, spec in enumerate(before.specs) if spec.requires in available]
    assert after.available == before.available
    np.testing.assert_allclose(after.select([0], columns), before.select([0], columns), atol=1e-3)


def test_columns_follow_feature_table():
    dataset, pair = simulate_dataset(30, 20, 3), np.zeros((2, 1), int)
    features = compute_pair_features(
        dataset.indication_matrix, *fuse_dataset_sources(dataset), None, *pair, thread_count=1
    )
    assert list(dict.fromkeys(spec.name for spec in features.specs)) == list(FEATURE_SPECS)
