"""The rank-sum test from group statistics."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pyrepurpose.analysis.disease_signs.rank_sum import compute_rank_sum_test

GROUPS = st.lists(st.integers(0, 6), min_size=1, max_size=40)


@given(GROUPS, GROUPS)
def test_rank_sum_test_matches_scipy(cases, controls):
    ranks = stats.rankdata(cases + controls)
    tie_sizes = np.unique(ranks, return_counts=True)[1]
    tie_term = (tie_sizes**3 - tie_sizes).sum()
    statistics = len(cases), len(controls), ranks[: len(cases)].sum(), tie_term
    actual = compute_rank_sum_test(*(np.array([value], float) for value in statistics))
    expected = stats.mannwhitneyu(cases, controls, method="asymptotic")
    assert actual.u == min(expected.statistic, len(cases) * len(controls) - expected.statistic)
    assert actual.p_value == pytest.approx(1 if len(tie_sizes) == 1 else expected.pvalue)
