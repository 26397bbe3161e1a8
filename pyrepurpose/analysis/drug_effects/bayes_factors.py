"""Compare an event study with the time profiles of a drug's effect, of an illness, and of both.

An effect begins with the drug, and ends with it or washes out. An illness develops before the
start, and resolves on its own time scale.
"""

from dataclasses import dataclass

import numpy as np

from pyrepurpose.analysis.drug_effects.windows import EventWindows
from pyrepurpose.core.typing import FloatArray

_ILLNESS_ONSET_DAYS = np.array([2, 4, 8, 16, 32, 64])
_ILLNESS_RECOVERY_DAYS = np.array([5, 10, 20, 40, 80])
_CARRYOVER_FRACTIONS = np.array([0, 0.5, 1])  # of an effect, after the drug is stopped
_WASHOUT_DAYS = 45
# Of the normal priors on a profile's amplitude, in within-patient standard deviations.
_EFFECT_PRIOR_SD, _ILLNESS_PRIOR_SD = 0.6, 0.8


@dataclass(frozen=True)
class LogBayesFactors:
    """Of each hypothesis against constant levels, averaged over the effect profiles."""

    drug: FloatArray  # (drugs,)
    illness: FloatArray  # (illness profiles, drugs)
    both: FloatArray  # (illness profiles, drugs)


def build_illness_profiles(windows: EventWindows) -> FloatArray:
    """Return an array (profiles, windows) that combines each onset with each ending.

    An illness resolves over one of the recovery times, ends with the drug, or is chronic.
    """
    day = (windows.after_day + windows.through_day) / 2
    onsets, recoveries = (
        np.exp(-((day / scale_days[:, None]) ** 2))
        for scale_days in (_ILLNESS_ONSET_DAYS, _ILLNESS_RECOVERY_DAYS)
    )
    endings = np.vstack([recoveries, ~windows.is_stopped, np.ones(len(windows))])
    return np.where(day < 0, onsets[:, None], endings).reshape(-1, len(windows))


def build_effect_profiles(windows: EventWindows, lag_days: float) -> FloatArray:
    """Return an array (profiles, windows): a linear rise over `lag_days`, with each carryover."""
    day = np.maximum(windows.after_day + windows.through_day, 0) / 2
    rise = np.interp(day, [0, lag_days], [0, 1]) * (day > 0)
    carryover = _CARRYOVER_FRACTIONS[:, None] * np.exp(-day / _WASHOUT_DAYS)
    return rise * np.where(windows.is_stopped, carryover, 1)


def compute_log_bayes_factors(
    level: FloatArray,
    precision: FloatArray,
    effect_profiles: FloatArray,
    illness_profiles: FloatArray,
) -> LogBayesFactors:
    """Integrate each profile's amplitude over its normal prior, in closed form.

    Args:
        level: Shape (drugs, windows), in within-patient standard deviations.
        precision: The inverse covariance of `level`, with shape (drugs, windows, windows).
        effect_profiles: Shape (effect profiles, windows).
        illness_profiles: Shape (illness profiles, windows).
    """
    effect, illness = effect_profiles * _EFFECT_PRIOR_SD, illness_profiles * _ILLNESS_PRIOR_SD
    weighted_effect, weighted_illness = effect @ precision, illness @ precision
    effect_information = 1 + np.einsum("dsw,sw->sd", weighted_effect, effect)
    illness_information = 1 + np.einsum("dkw,kw->kd", weighted_illness, illness)
    effect_score = np.einsum("dsw,dw->sd", weighted_effect, level)
    illness_score = np.einsum("dkw,dw->kd", weighted_illness, level)
    cross_information = (weighted_effect @ illness.T).transpose(1, 2, 0)
    illness_only = _compute_marginal_log_ratio(illness_score, illness_information)
    effect_given_illness = _compute_marginal_log_ratio(
        effect_score[:, None] - cross_information * illness_score / illness_information,
        np.maximum(effect_information[:, None] - cross_information**2 / illness_information, 1),
    )
    return LogBayesFactors(
        drug=_average_over_profiles(_compute_marginal_log_ratio(effect_score, effect_information)),
        illness=illness_only,
        both=illness_only + _average_over_profiles(effect_given_illness),
    )


def _compute_marginal_log_ratio(score: FloatArray, information: FloatArray) -> FloatArray:
    """Return the log Bayes factor for a standard normal prior, which `information` includes."""
    return (score**2 / information - np.log(information)) / 2


def _average_over_profiles(log_factors: FloatArray) -> FloatArray:
    return np.asarray(np.logaddexp.reduce(log_factors)) - np.log(len(log_factors))
