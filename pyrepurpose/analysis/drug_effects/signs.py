"""Assign signs and statuses, controlling the false discovery rate over all drugs and tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import false_discovery_control

from pyrepurpose.analysis.drug_effects.clustered_errors import DrugEffectEstimates
from pyrepurpose.analysis.drug_effects.diagnostics import (
    FAIL,
    SEPARABLE,
    STATUS_ON_FAILURE,
    DiagnosticResult,
)
from pyrepurpose.analysis.drug_effects.fit import stack_field
from pyrepurpose.analysis.equivalence import classify_valid_estimates
from pyrepurpose.core.estimates import INSEPARABLE, OK, TOO_FEW
from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray
from pyrepurpose.warehouse.settings import Settings

_MIN_EFFECT = 1e-9  # in the test's unit; a smaller effect is rounding error


@dataclass(frozen=True)
class DrugEffectSigns:
    """The default method's decisions. Each array has shape (labs, drugs)."""

    sign: IntArray
    q_value: FloatArray
    status: np.ndarray
    is_significant: BoolArray  # before the diagnostics, which need an effect's direction


def assign_signs(
    estimates: Sequence[DrugEffectEstimates],
    diagnostics: Mapping[str, DiagnosticResult],
    typical_sd: FloatArray,
    settings: Settings,
) -> DrugEffectSigns:
    """Give a sign to each effect that is significant, large enough and fails no diagnostic.

    Args:
        estimates: One per test.
        diagnostics: The result of `run_diagnostics`.
        typical_sd: Shape (labs,): the unit of the equivalence margin. Where it is NaN or 0, the
            within-patient standard deviation is used.
        settings: The thresholds of patient count, significance and effect size.
    """
    effect, ci_low, ci_high, p_value, patient_count = (
        stack_field(estimates, name)
        for name in ("effect", "ci_low", "ci_high", "p_value", "patient_count")
    )
    within_sd = stack_field(estimates, "residual_sd")[:, None]
    fails = {name: result.outcome == FAIL for name, result in diagnostics.items()}
    is_inseparable = fails[SEPARABLE]
    has_too_few = patient_count < settings.min_patients_per_drug
    has_too_few |= np.isnan(effect) & ~is_inseparable
    is_tested = ~has_too_few & ~is_inseparable
    initial_q_value = _compute_q_values(p_value, is_tested)
    is_significant = initial_q_value < settings.false_discovery_rate
    status = np.select(
        [
            has_too_few,
            is_inseparable,
            *(is_significant & fails[name] for name in STATUS_ON_FAILURE),
        ],
        [TOO_FEW, INSEPARABLE, *STATUS_ON_FAILURE.values()],
        OK,
    )
    # Biased pairs have tiny p-values. As discoveries they would relax the threshold for all other
    # pairs, so they count as p = 1.
    is_ok = status == OK
    final_q_value = _compute_q_values(np.where(is_ok, p_value, 1), is_tested)
    q_value = np.where(is_ok, final_q_value, initial_q_value)
    is_large = np.abs(effect) > np.maximum(settings.min_effect_sd * within_sd, _MIN_EFFECT)
    has_sign = is_ok & is_large & (q_value < settings.false_discovery_rate)
    sign = np.where(has_sign, np.sign(effect), 0).astype(int)
    lab_sd = np.where(typical_sd[:, None] > 0, typical_sd[:, None], within_sd)
    margin = settings.equivalence_margin_sd * lab_sd
    status = classify_valid_estimates(status, sign, ci_low, ci_high, margin)
    return DrugEffectSigns(sign, q_value, status, is_significant)


def _compute_q_values(p_value: FloatArray, is_tested: BoolArray) -> FloatArray:
    """Return Benjamini-Hochberg q-values where `is_tested`, and NaN elsewhere."""
    q_value = np.full_like(p_value, np.nan)
    q_value[is_tested] = false_discovery_control(p_value[is_tested])
    return q_value
