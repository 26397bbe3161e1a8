"""Compare the closed-form Bayes factors with ratios of multivariate normal densities."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from pyrepurpose.analysis.drug_effects.bayes_factors import (
    build_effect_profiles,
    build_illness_profiles,
    compute_log_bayes_factors,
)
from pyrepurpose.analysis.drug_effects.windows import EventWindows


@given(st.integers(0, 1000), st.sampled_from([0, 45]))
def test_bayes_factors_match_density_ratios(seed, lag_days):
    rng, windows = np.random.default_rng(seed), EventWindows.from_durations(60, lag_days)
    effects = build_effect_profiles(windows, lag_days)
    illnesses = rng.permutation(build_illness_profiles(windows))[:3]
    noise_factor = rng.normal(0, 0.05, (len(windows), 2 * len(windows)))
    noise, level = noise_factor @ noise_factor.T, rng.normal(0, 0.3, len(windows))

    def compute_ratio(effect=0 * level, illness=0 * level):
        signal = np.outer(effect, effect) * 0.6**2 + np.outer(illness, illness) * 0.8**2
        alternative, null = multivariate_normal(cov=noise + signal), multivariate_normal(cov=noise)
        return np.exp(alternative.logpdf(level) - null.logpdf(level))

    actual = compute_log_bayes_factors(level[None], np.linalg.inv(noise)[None], effects, illnesses)
    expected_drug = np.mean([compute_ratio(effect) for effect in effects])
    assert np.exp(actual.drug[0]) == pytest.approx(expected_drug)
    for index, illness in enumerate(illnesses):
        assert np.exp(actual.illness[index, 0]) == pytest.approx(compute_ratio(illness=illness))
        expected_both = np.mean([compute_ratio(effect, illness) for effect in effects])
        assert np.exp(actual.both[index, 0]) == pytest.approx(expected_both)
