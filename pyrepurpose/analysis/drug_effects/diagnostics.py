"""Diagnostics that distinguish a drug's effect from collinearity and confounding by indication."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyrepurpose.analysis.drug_effects.fit import LabFit, stack_field
from pyrepurpose.analysis.drug_effects.illness_odds import compute_illness_odds
from pyrepurpose.analysis.drug_effects.least_squares import MIN_SD
from pyrepurpose.core.typing import BoolArray, FloatArray
from pyrepurpose.warehouse.settings.diagnostics import DiagnosticThresholds

PASS, FAIL, NOT_EVALUATED = "pass", "fail", "not evaluated"
SEPARABLE = "separable"
ABSENT_BEFORE_START = "absent before start"
LASTS = "lasts"
BEGINS_AT_START = "begins at start"
COMPANIONS = "companions"
# The diagnostics of a significant effect. A pair gets the status of the first that it fails.
STATUS_ON_FAILURE = {
    ABSENT_BEFORE_START: "present before start",
    LASTS: "does not last",
    BEGINS_AT_START: "not seen to begin with the drug",
    COMPANIONS: "given with a confounded drug",
}


@dataclass(frozen=True)
class DiagnosticResult:
    """The values of `results.drug_effect_diagnostic`. Each array has shape (labs, drugs)."""

    outcome: np.ndarray  # PASS, FAIL or NOT_EVALUATED
    value: FloatArray  # the diagnostic's statistic
    detail: np.ndarray | None = None  # the drugs or terms that caused a failure


def run_diagnostics(
    fits: Sequence[LabFit], drugs: list[str], thresholds: DiagnosticThresholds
) -> dict[str, DiagnosticResult]:
    """Return each diagnostic by name, given one fit per test and the names of the `drugs`."""
    lasts = _check_lasts(fits, thresholds)
    timing_results = {
        ABSENT_BEFORE_START: _check_absent_before_start(fits, thresholds),
        LASTS: lasts,
        BEGINS_AT_START: _check_begins_at_start(fits, lasts.outcome == PASS, thresholds),
    }
    fails_timing = np.any([result.outcome == FAIL for result in timing_results.values()], axis=0)
    return {
        SEPARABLE: _check_separable(fits),
        **timing_results,
        COMPANIONS: _check_companions(fits, fails_timing, drugs, thresholds),
    }


def _check_separable(fits: Sequence[LabFit]) -> DiagnosticResult:
    """Report `measure_separability`. The value is the variance inflation factor."""
    by_lab = [fit.separability for fit in fits]
    inflation = stack_field(by_lab, "variance_inflation")
    details = np.full(inflation.shape, None)
    for lab, separability in enumerate(by_lab):
        for drug, names in separability.collinear_terms.items():
            details[lab, drug] = names
    outcome = _classify_outcome(stack_field(by_lab, "is_inseparable"), inflation > 0)
    return DiagnosticResult(outcome, inflation, details)


def _check_absent_before_start(
    fits: Sequence[LabFit], thresholds: DiagnosticThresholds
) -> DiagnosticResult:
    """Fail if a look-back period already has a significant fraction of the effect.

    The value is the level of the most significant such period, or else of the longest period.
    """
    effect, residual_sd = _stack_estimates(fits, "effect", "residual_sd")
    level, error = _stack_look_backs(fits)
    aligned_level = np.sign(effect) * level
    z_score = aligned_level / error
    is_present = (z_score > thresholds.pre_start_z) & (
        aligned_level > np.abs(effect) * thresholds.pre_start_effect_fraction
    )
    reported_index = np.where(is_present, z_score, 0).argmax(axis=0)
    (reported_level,) = np.take_along_axis(level, reported_index[None], axis=0)
    max_error = np.maximum(residual_sd[:, None], MIN_SD) * thresholds.pre_start_max_error_sd
    outcome = _classify_outcome(is_present.any(axis=0), error.min(axis=0) < max_error)
    return DiagnosticResult(outcome, reported_level)


def _check_lasts(fits: Sequence[LabFit], thresholds: DiagnosticThresholds) -> DiagnosticResult:
    """Fail if too little of the effect remains in the late period. The value is its level."""
    effect, std_error = _stack_estimates(fits, "effect", "std_error")
    periods = [fit.period_levels for fit in fits]
    level, error = stack_field(periods, "late_level"), stack_field(periods, "late_error")
    aligned_level = np.sign(effect) * level
    min_level = np.abs(effect) * thresholds.lasting_effect_fraction
    passes = aligned_level > np.maximum(thresholds.lasting_z * error, min_level)
    fails = (error < thresholds.lasting_max_error_ratio * std_error) & (aligned_level < min_level)
    return DiagnosticResult(_classify_outcome(fails, passes | fails), level)


def _check_begins_at_start(
    fits: Sequence[LabFit], is_lasting: BoolArray, thresholds: DiagnosticThresholds
) -> DiagnosticResult:
    """Fail if an illness explains the event study better than the drug. The value is its odds.

    An effect that is not known to last also fails, at any odds, unless some look-back period is
    evidence against a shift before the start.
    """
    factors = [fit.log_bayes_factors for fit in fits]
    odds = compute_illness_odds(
        *(stack_field(factors, name) for name in ("drug", "illness", "both"))
    )
    (effect,) = _stack_estimates(fits, "effect")
    level, error = _stack_look_backs(fits)
    # Of a look-back period being shifted by `effect`, against not being shifted.
    log_likelihood_ratio = effect * (level - effect / 2) / error**2
    has_onset = log_likelihood_ratio.min(axis=0) < np.log(thresholds.onset_likelihood_ratio)
    fails = (odds >= thresholds.onset_illness_odds) | (~has_onset & ~is_lasting)
    return DiagnosticResult(_classify_outcome(fails, fails | has_onset), odds)


def _check_companions(
    fits: Sequence[LabFit],
    fails_timing: BoolArray,
    drugs: list[str],
    thresholds: DiagnosticThresholds,
) -> DiagnosticResult:
    """Fail if residual confounding from a co-prescribed drug could explain much of the effect.

    A confounded drug's bias varies between its uses, so its one coefficient does not absorb it.
    The value bounds the remainder: the largest product of such a drug's apparent effect and the
    fraction of shared exposure.
    """
    effect, ci_low, ci_high, p_value = _stack_estimates(
        fits, "effect", "ci_low", "ci_high", "p_value"
    )
    magnitude = np.abs(effect)
    is_confounded = fails_timing & (p_value < thresholds.companion_p_value)
    bias_matrices = [
        (fit.separability.overlap * apparent_effects).tocsr()
        for fit, apparent_effects in zip(fits, np.where(is_confounded, magnitude, 0), strict=True)
    ]
    bias = np.array([matrix.max(axis=1).toarray() for matrix in bias_matrices])
    fails = bias > np.clip(
        magnitude - (ci_high - ci_low) / 2,
        magnitude / thresholds.companion_interval_effect_ratio,
        magnitude / thresholds.companion_effect_ratio,
    )
    details = np.full(effect.shape, None)
    for lab, drug in np.argwhere(fails):
        details[lab, drug] = drugs[bias_matrices[lab][[drug]].argmax()]
    return DiagnosticResult(_classify_outcome(fails, ~np.isnan(effect)), bias, details)


def _classify_outcome(fails: BoolArray | np.bool_, is_evaluated: BoolArray) -> np.ndarray:
    return np.select([~is_evaluated, fails], [NOT_EVALUATED, FAIL], PASS)


def _stack_estimates(fits: Sequence[LabFit], *names: str) -> list[FloatArray]:
    return [stack_field([fit.estimates for fit in fits], name) for name in names]


def _stack_look_backs(fits: Sequence[LabFit]) -> list[FloatArray]:
    """Return the look-back levels and their errors, each with shape (look-backs, labs, drugs)."""
    periods = [fit.period_levels for fit in fits]
    names = ("look_back_level", "look_back_error")
    return [stack_field(periods, name).swapaxes(0, 1) for name in names]
