import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import rankdata

from pyrepurpose.analysis.ranking.ranks import compute_ranks, flag_frequent_top_rows


@given(arrays(np.int8, (7, 3), elements=st.integers(0, 3)))
def test_ranks_match_scipy(scores):
    expected = rankdata(-scores, "min", axis=0)
    np.testing.assert_array_equal(compute_ranks(scores.astype(float)), expected)


def test_flag_selects_only_row_at_top_of_most_columns():
    scores = np.random.default_rng(0).random((100, 30))
    scores[4, :25] = 2
    assert np.flatnonzero(flag_frequent_top_rows(scores)).tolist() == [4]
    assert not flag_frequent_top_rows(np.zeros((100, 30))).any()
