"""The default method: adjusted, weighted differences in untreated values, and their signs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit
from scipy.stats import false_discovery_control

from pyrepurpose.analysis.disease_signs.regression import fit_adjusted_differences
from pyrepurpose.analysis.disease_signs.sample import SurveySample
from pyrepurpose.core.estimates import OK
from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray

WINSOR_FRACTION = 0.001  # of each tail
# The sensitivity analysis multiplies the assumed log effect of every drug class by these.
WEAK_DRUG_FACTOR, STRONG_DRUG_FACTOR = 2 / 3, 3 / 2
MIN_DEGREES_OF_FREEDOM = 8  # NCHS's standard for a reliable estimate
MIN_PAIRED_RESULTS = 30  # for a correlation
TREATMENT_UNKNOWN = "treatment unknown"


@dataclass(frozen=True)
class DiseaseSigns:
    """Cases minus controls, in arrays of shape (diseases, labs).

    Effects, their errors and their bounds are in units of `lab_sd`, and NaN without an estimate.
    """

    sign: IntArray
    effect: FloatArray
    std_error: FloatArray
    ci_low: FloatArray
    ci_high: FloatArray
    p_value: FloatArray
    q_value: FloatArray
    case_count: IntArray
    control_count: IntArray
    status: NDArray[np.str_]
    lab_sd: FloatArray  # the within-cycle standard deviation, in the test's unit
    measured_effect: FloatArray  # without the correction for treatment
    effect_if_drugs_weak: FloatArray
    effect_if_drugs_strong: FloatArray
    degrees_of_freedom: IntArray
    lab_correlation: FloatArray  # (labs, labs)

    @property
    def difference(self) -> FloatArray:
        """The effect in the test's unit."""
        return self.effect * self.lab_sd

    @property
    def is_estimated(self) -> BoolArray:
        """Whether there is an effect, even if its sign is withheld."""
        return np.isfinite(self.difference)


def estimate_disease_signs(
    sample: SurveySample, min_cases: int, false_discovery_rate: float
) -> DiseaseSigns:
    """Estimate the effect of every disease of `sample` on every test.

    Args:
        sample: The survey's adults.
        min_cases: An estimate needs this many cases with a result, and as many controls.
        false_discovery_rate: A nonzero sign needs a Benjamini-Hochberg q-value below this.
    """
    weights, is_uncorrected = _exclude_cycles_without_prescriptions(sample)
    has_result = weights > 0
    measured = _winsorize_columns(sample.values, has_result)
    centered = _center_within_cycles(measured, weights, sample.cycle_index)
    with np.errstate(invalid="ignore"):
        sd = np.sqrt((weights * centered**2).sum(axis=0) / weights.sum(axis=0))
    sd[~(sd > 1e-9 * np.abs(measured).max(axis=0))] = np.nan  # constant up to rounding error

    untreated, *sensitivity_values = (
        _restore_untreated_values(measured, sample.log_ratio, drug_factor)
        for drug_factor in (1, WEAK_DRUG_FACTOR, STRONG_DRUG_FACTOR)
    )
    fit = fit_adjusted_differences(
        sample.design, sample.diagnoses, weights, untreated, [measured, *sensitivity_values]
    )
    result_indicator = has_result.astype(np.float32)
    case_count, control_count = (
        ((sample.diagnoses == answer).T.astype(np.float32) @ result_indicator).astype(np.int64)
        for answer in (1, 0)
    )
    no_estimate_reasons = {
        "not measured together": case_count + control_count == 0,
        "too few cases": case_count < min_cases,
        "too few controls": control_count < min_cases,
        "too few sampling units": fit.degrees_of_freedom < MIN_DEGREES_OF_FREEDOM,
        "cannot be estimated": ~(fit.std_error / sd > 0),
    }
    scale = np.where(np.any(list(no_estimate_reasons.values()), axis=0), np.nan, sd)
    effect, std_error = fit.estimate / scale, fit.std_error / scale
    measured_effect, effect_if_weak, effect_if_strong = (
        estimate / scale for estimate in fit.alternative_estimates
    )
    margin = stdtrit(fit.degrees_of_freedom, 0.975) * std_error
    p_value = 2 * stdtr(fit.degrees_of_freedom, -np.abs(effect / std_error))
    q_value, is_tested = p_value.copy(), ~np.isnan(p_value)
    q_value[is_tested] = false_discovery_control(p_value[is_tested])
    sign = np.where(q_value < false_discovery_rate, np.sign(effect), 0).astype(np.int64)

    # A sign, including 0, must hold at both bounds of the sensitivity analysis, unless the
    # distance between the bounds is at most one standard error.
    bounds = [effect_if_weak, effect_if_strong]
    bound_signs = np.sign(bounds) * (np.abs(bounds) > margin)
    is_sensitive = np.abs(effect_if_strong - effect_if_weak) > std_error
    has_treatment_direction = np.any(
        [
            (sign == direction) & is_target
            for direction, is_target in sample.is_treatment_target.items()
        ],
        axis=0,
    )
    no_sign_reasons = no_estimate_reasons | {
        "depends on treatment": is_sensitive & (bound_signs != sign).any(axis=0),
        TREATMENT_UNKNOWN: is_uncorrected & has_treatment_direction,
    }
    status = np.select(list(no_sign_reasons.values()), list(no_sign_reasons), OK)
    return DiseaseSigns(
        sign=np.where(status == OK, sign, 0),
        effect=effect,
        std_error=std_error,
        ci_low=effect - margin,
        ci_high=effect + margin,
        p_value=p_value,
        q_value=q_value,
        case_count=case_count,
        control_count=control_count,
        status=status,
        lab_sd=scale,
        measured_effect=measured_effect,
        effect_if_drugs_weak=effect_if_weak,
        effect_if_drugs_strong=effect_if_strong,
        degrees_of_freedom=fit.degrees_of_freedom,
        lab_correlation=_compute_pairwise_correlation(centered, has_result, sample.exam_weight),
    )


def _exclude_cycles_without_prescriptions(sample: SurveySample) -> tuple[FloatArray, BoolArray]:
    """Restrict each drug-affected test to cycles with prescriptions, if that keeps half or more.

    Returns the new weights, of shape (adults, labs), and a mask of the drug-affected tests that
    are not restricted, whose values remain partly uncorrected.
    """
    has_result, has_prescriptions = sample.weights > 0, sample.has_prescriptions
    can_restrict = 2 * has_result[has_prescriptions].sum(axis=0) >= has_result.sum(axis=0)
    is_excluded = np.outer(~has_prescriptions, sample.is_drug_affected & can_restrict)
    return np.where(is_excluded, 0, sample.weights), sample.is_drug_affected & ~can_restrict


def _winsorize_columns(values: FloatArray, has_result: BoolArray) -> FloatArray:
    """Clip each column's tails, so that outliers cannot decide a sign. Other cells become 0."""
    quantiles = [WINSOR_FRACTION, 1 - WINSOR_FRACTION]
    bounds = np.array(
        [
            np.quantile(column[mask], quantiles) if mask.any() else [0, 0]
            for column, mask in zip(values.T, has_result.T, strict=True)
        ]
    )
    return np.where(has_result, np.clip(values, bounds[:, 0], bounds[:, 1]), 0)


def _restore_untreated_values(
    measured: FloatArray, log_ratio: FloatArray, drug_factor: float
) -> FloatArray:
    treated_cells = np.flatnonzero(log_ratio)
    untreated = measured.copy()
    untreated.flat[treated_cells] *= np.exp(-drug_factor * log_ratio.flat[treated_cells])
    return untreated


def _center_within_cycles(
    values: FloatArray, weights: FloatArray, cycle_index: IntArray
) -> FloatArray:
    """Subtract each cycle's weighted mean, so that instrument drift does not count as variance."""
    membership = np.eye(cycle_index.max() + 1)[cycle_index].T
    total_weight = membership @ weights
    means = (membership @ (weights * values)) / np.where(total_weight > 0, total_weight, 1)
    return np.where(weights > 0, values - means[cycle_index], 0)


def _compute_pairwise_correlation(
    centered: FloatArray, has_result: BoolArray, weight: FloatArray
) -> FloatArray:
    """Return the weighted pairwise-complete correlations, made positive semidefinite."""
    indicator = has_result.astype(np.float64)
    weighted = centered * weight[:, None]
    sums_of_squares = (weighted * centered).T @ indicator
    norms = np.sqrt(sums_of_squares * sums_of_squares.T)
    is_defined = (indicator.T @ indicator >= MIN_PAIRED_RESULTS) & (norms > 0)
    correlation = np.divide(
        weighted.T @ centered, norms, out=np.zeros_like(norms), where=is_defined
    )
    np.fill_diagonal(correlation, 1)
    # Each pair uses a different subset of adults, which can produce negative eigenvalues.
    eigenvalues, eigenvectors = np.linalg.eigh(correlation)
    projected = (eigenvectors * np.maximum(eigenvalues, 0)) @ eigenvectors.T
    diagonal = np.diag(projected)
    projected = (projected + projected.T) / 2 / np.sqrt(np.outer(diagonal, diagonal))
    np.fill_diagonal(projected, 1)
    return np.clip(projected, -1, 1)
