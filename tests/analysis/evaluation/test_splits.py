import numpy as np
import pytest

from pyrepurpose.analysis.evaluation.splits import EXPERIMENTS, HELD_OUT_PAIRS, iter_splits


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_splits_hold_out_each_indication_once(planted_dataset, experiment):
    indication_matrix = planted_dataset.indication_matrix
    splits = list(iter_splits(indication_matrix, experiment, 10, 0))
    np.testing.assert_array_equal(sum(split.is_positive for split in splits), indication_matrix)
    for split in splits:
        np.testing.assert_array_equal(split.training_matrix + split.is_positive, indication_matrix)
        assert experiment != HELD_OUT_PAIRS or split.is_test[indication_matrix == 0].all()
