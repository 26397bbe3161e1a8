from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from pyrepurpose.analysis.metrics import RankedList, compute_mean_interval


def build_list_strategy(max_size):
    """Return a strategy for (scores, is_positive), with ties and with both labels."""
    lists = st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=2, max_size=max_size)
    return lists.filter(lambda items: len({label for _, label in items}) == 2).map(
        lambda items: (np.array(items, float)[:, 0], np.array(items, bool)[:, 1])
    )


@given(build_list_strategy(40))
def test_auc_average_precision_and_roc_match_scikit_learn(items):
    scores, is_positive = items
    ranked = RankedList.from_scores(scores, is_positive)
    assert ranked.compute_auc() == pytest.approx(metrics.roc_auc_score(is_positive, scores))
    expected = metrics.average_precision_score(is_positive, scores)
    assert ranked.compute_average_precision() == pytest.approx(expected)
    rates = np.linspace(0.013, 0.987, 9)
    expected = np.interp(rates, *metrics.roc_curve(is_positive, scores)[:2])
    actual = ranked.compute_true_positive_rates(rates + 1e-9)
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@given(build_list_strategy(6), st.integers(1, 7))
def test_precision_equals_mean_over_tie_orders(items, k):
    scores, is_positive = items
    orders = [np.lexsort((tie_break, -scores)) for tie_break in permutations(range(len(scores)))]
    expected = np.mean([is_positive[order[:k]].mean() for order in orders])
    ranked = RankedList.from_scores(scores, is_positive)
    assert ranked.compute_precision(k) == pytest.approx(expected)


def test_fold_enrichment_matches_worked_example():
    is_positive = np.array([1, 1, 1, 0, 0, 0, 0, 0, 1, 0], bool)
    # The fraction of positives in each bin, divided by the overall fraction of 0.4.
    ranked = RankedList.from_scores(-np.arange(10.0), is_positive)
    np.testing.assert_allclose(ranked.compute_fold_enrichment(5), [2.5, 1.25, 0, 0, 1.25])
    tied = RankedList.from_scores(np.zeros(10), is_positive)
    np.testing.assert_allclose(tied.compute_fold_enrichment(5), 1)


def test_mean_interval_matches_scipy_and_ignores_repeats():
    values = np.array([0.4, 0.5, 0.45, 0.6, 0.52])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert compute_mean_interval(values)[1:] == pytest.approx(expected)
    assert compute_mean_interval(np.tile(values, 50), 5)[1:] == pytest.approx(expected, abs=0.011)
    assert compute_mean_interval(values[:1]) == (0.4, None, None)
