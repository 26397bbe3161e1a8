"""The posterior odds that an apparent effect is confounding by indication.

An illness usually affects several tests. A drug's other tests therefore indicate whether it is
started during an illness, and with which time profile, where one test has too few results.
"""

import numpy as np
from scipy.special import logsumexp

from pyrepurpose.core.typing import FloatArray

# Priors. Half of all drugs are started during an illness, which affects one of these fractions
# of the tests.
_AFFECTED_FRACTIONS = (0.03, 0.1, 0.3)
_EFFECT_PROBABILITY = 0.05  # that a drug has a true effect on a test
_INDEPENDENT_PROFILE_PROBABILITY = 0.1  # that an affected test's profile is drawn independently
_MAX_LOG_ODDS = 100  # prevents overflow


def compute_illness_odds(drug: FloatArray, illness: FloatArray, both: FloatArray) -> FloatArray:
    """Return the odds of an illness alone, against a true effect with or without an illness.

    Args:
        drug: Every test's `LogBayesFactors.drug`, with shape (labs, drugs).
        illness: Likewise, with shape (labs, illness profiles, drugs).
        both: Likewise, with shape (labs, illness profiles, drugs).

    Returns:
        An array of shape (labs, drugs).
    """
    log_no_effect, log_effect = np.log1p(-_EFFECT_PROBABILITY), np.log(_EFFECT_PROBABILITY)
    illness, both = _add_independent_profiles(illness), _add_independent_profiles(both)
    # The log likelihood ratio of a test being affected by the illness, against unaffected.
    affected_ratio = np.logaddexp(log_no_effect + illness, log_effect + both)
    affected_ratio -= np.logaddexp(log_no_effect, log_effect + drug)[:, None]
    # Log weights, given the drug's other tests, of a test being unaffected, or affected with each
    # profile. The initial 0 is the hypothesis that the drug is not started during an illness.
    unaffected, affected = np.zeros_like(drug), np.full_like(illness, -np.inf)
    log_hypothesis_count = np.log(len(_AFFECTED_FRACTIONS) * illness.shape[1])
    for fraction in _AFFECTED_FRACTIONS:
        marginal = np.logaddexp(np.log1p(-fraction), np.log(fraction) + affected_ratio)
        other_tests = marginal.sum(axis=0) - marginal - log_hypothesis_count
        unaffected = np.logaddexp(unaffected, logsumexp(other_tests, axis=1) + np.log1p(-fraction))
        affected = np.logaddexp(affected, other_tests + np.log(fraction))
    illness_only = log_no_effect + logsumexp(affected + illness, axis=1)
    true_effect = log_effect + np.logaddexp(unaffected + drug, logsumexp(affected + both, axis=1))
    return np.exp(np.minimum(illness_only - true_effect, _MAX_LOG_ODDS))


def _add_independent_profiles(log_factors: FloatArray) -> FloatArray:
    """Mix each profile's Bayes factor with the mean over all profiles, which are on axis 1."""
    weight = _INDEPENDENT_PROFILE_PROBABILITY / log_factors.shape[1]
    any_profile = logsumexp(log_factors, axis=1, keepdims=True, b=weight)
    return np.logaddexp(np.log1p(-_INDEPENDENT_PROFILE_PROBABILITY) + log_factors, any_profile)
