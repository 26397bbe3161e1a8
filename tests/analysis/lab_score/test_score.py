"""The laboratory score as a function of arrays."""

import math
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrepurpose.analysis.lab_score.score import StandardizedEffects, compute_lab_scores

SEEDS = st.integers(0, 10**6)


def create_effects(sizes, std_error=0.01):
    sizes = np.array(sizes, dtype=float)
    return StandardizedEffects(np.sign(sizes), sizes, np.full(sizes.shape, std_error))


def score_effects(drugs, diseases, correlation=None):
    """Score with every test as a treatment target. The tests are uncorrelated by default."""
    lab_count = drugs.sign.shape[1]
    correlation = np.eye(lab_count) if correlation is None else correlation
    return compute_lab_scores(drugs, diseases, correlation, np.ones(lab_count, bool), 0.25)


def draw_arguments(seed):
    """Return random arguments of `compute_lab_scores`."""
    rng = np.random.default_rng(seed)

    def draw_effects(row_count):
        size = rng.normal(0.3, 0.6, (row_count, 5))
        sign = np.sign(size) * (rng.random(size.shape) < 0.7)
        return StandardizedEffects(sign, size, rng.uniform(0.01, 0.3, size.shape))

    correlation = np.corrcoef(rng.normal(size=(5, 8)))
    drugs, diseases = draw_effects(4), draw_effects(rng.choice([2, 11]))
    return drugs, diseases, correlation, rng.random(5) < 0.5, 0.25


def compute_reference_score(drugs, diseases, correlation, is_target, discount, drug, disease):
    """Compute one pair's score with scalar arithmetic, as docs/scores.md defines it."""

    def compute_shift(effects, row, lab):
        z = effects.size[row, lab] / effects.std_error[row, lab]
        return effects.size[row, lab] * z**2 / (1 + z**2) if effects.sign[row, lab] else 0

    score, signed_labs = 0, np.flatnonzero(diseases.sign[disease])
    for lab in signed_labs:
        shifts = [compute_shift(diseases, row, lab) for row in range(len(diseases.sign))]
        shift, median = shifts[disease], statistics.median(shifts)
        shared = min(median, shift, key=abs) if median * shift > 0 and len(shifts) >= 10 else 0
        discounted = (shift - shared + discount * shared) * (1 if is_target[lab] else discount)
        redundancy = sum(correlation[lab, other] ** 2 for other in signed_labs)
        score -= discounted / redundancy * math.tanh(compute_shift(drugs, drug, lab))
    return score


@given(SEEDS)
def test_score_matches_documented_formula(seed):
    arguments = draw_arguments(seed)
    actual = compute_lab_scores(*arguments).score
    expected = [compute_reference_score(*arguments, *pair) for pair in np.ndindex(actual.shape)]
    assert actual.ravel() == pytest.approx(expected)


@given(SEEDS)
def test_shift_in_disease_direction_lowers_score(seed):
    drugs, diseases, *other_arguments = draw_arguments(seed)

    def score_drugs(drug_effects):
        return compute_lab_scores(drug_effects, diseases, *other_arguments).score

    single_lab_scores = score_drugs(create_effects(np.diag(diseases.size[0])))[:, 0]
    assert np.sign(single_lab_scores).tolist() == (-np.abs(diseases.sign[0])).tolist()
    negated_drugs = StandardizedEffects(-drugs.sign, -drugs.size, drugs.std_error)
    assert score_drugs(drugs) == pytest.approx(-score_drugs(negated_drugs))


@given(st.integers(1, 6))
def test_perfectly_correlated_labs_count_once(copy_count):
    correlation = np.eye(copy_count + 1)
    correlation[1:, 1:] = 1
    drugs = create_effects([[0.2] + [-0.5] * copy_count])
    actual = score_effects(drugs, create_effects([[1] * (copy_count + 1)]), correlation)
    expected = score_effects(create_effects([[0.2, -0.5]]), create_effects([[1, 1]]))
    assert actual.score == pytest.approx(expected.score)
    assert actual.std_error == pytest.approx(expected.std_error)


def test_extreme_effect_scores_less_than_two_moderate_effects():
    drugs = create_effects([[-1e6, 0], [-0.7, -0.7]])
    extreme, moderate = score_effects(drugs, create_effects([[1, 1]])).score
    assert 0 < extreme <= 1 < moderate


def test_effects_without_std_error_keep_order_below_small_ceiling():
    drugs = create_effects([[-3], [-0.3], [-0.01]], np.nan)
    large, moderate, small = score_effects(drugs, create_effects([[1]])).score
    assert 0 < small < moderate < large <= 0.2


def test_imprecise_effect_has_lower_score_and_wider_interval():
    precise, imprecise = (
        score_effects(create_effects([[-0.4]], std_error), create_effects([[1]]))
        for std_error in (0.02, 0.2)
    )
    assert precise.score > imprecise.score > 0
    assert imprecise.std_error > 5 * precise.std_error


def test_intervals_have_nominal_coverage():
    rng = np.random.default_rng(0)
    correlation = np.array([[1, 0.6, 0], [0.6, 1, 0], [0, 0, 1]])
    drug, disease = np.array([[-0.5, -0.4, 0.3]]), np.array([[0.8, 0.6, 0.5]])
    expected = score_effects(create_effects(drug, 0), create_effects(disease, 0), correlation).score

    def add_noise(sizes):
        noise = 0.04 * rng.multivariate_normal(np.zeros(3), correlation)
        return create_effects(sizes + noise, 0.04)

    draws = [score_effects(add_noise(drug), add_noise(disease), correlation) for _ in range(1500)]
    coverage = np.mean([abs(draw.score - expected) < 1.96 * draw.std_error for draw in draws])
    assert 0.93 < coverage < 0.97
