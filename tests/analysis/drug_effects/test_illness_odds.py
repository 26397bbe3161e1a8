"""Compare the odds of an illness with an enumeration of all hypotheses."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrepurpose.analysis.drug_effects.illness_odds import compute_illness_odds


@given(st.integers(0, 1000))
def test_illness_odds_match_enumeration(seed):
    """One drug, three tests and two illness profiles."""
    rng = np.random.default_rng(seed)
    drug, illness, both = rng.normal(0, 3, 3), *rng.normal(0, 3, (2, 3, 2))
    posterior = {"none": 0, "drug": 0, "illness": 0, "both": 0}  # of the first test's cause
    illnesses = [(1 / 6, fraction, profile) for fraction in (0.03, 0.1, 0.3) for profile in (0, 1)]
    for prior, fraction, profile in [(1, 0, 0), *illnesses]:
        profile_weights = 0.9 * np.eye(2)[profile] + 0.1 / 2
        weights = {
            "none": (1 - fraction) * 0.95 * np.ones(3),
            "drug": (1 - fraction) * 0.05 * np.exp(drug),
            "illness": fraction * 0.95 * np.exp(illness) @ profile_weights,
            "both": fraction * 0.05 * np.exp(both) @ profile_weights,
        }
        for causes in product(weights, repeat=3):
            factors = [weights[cause][lab] for lab, cause in enumerate(causes)]
            posterior[causes[0]] += prior * np.prod(factors)
    odds = compute_illness_odds(drug[:, None], illness[..., None], both[..., None])
    expected = posterior["illness"] / (posterior["drug"] + posterior["both"])
    assert odds[0, 0] == pytest.approx(expected)
