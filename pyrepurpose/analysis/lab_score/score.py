"""The laboratory score: how far a drug reverses a disease's effects on laboratory tests.

    score = sum over tests of  -weight * disease shift * drug shift

Weights are positive and independent of the drug, so a drug shift in the disease's direction always
lowers the score. Weighting by the inverse of the correlation matrix would not ensure that.
"""

from dataclasses import dataclass

import numpy as np

from pyrepurpose.core.estimates import Z_95
from pyrepurpose.core.typing import BoolArray, FloatArray

SMALL_EFFECT_SD = 0.2  # Cohen's small effect; also the size assumed for a sign without one
MIN_DISEASE_COUNT = 10  # for estimating the shift that is common to most diseases


@dataclass(frozen=True)
class StandardizedEffects:
    """Effects in standard deviations of the test, in arrays of shape (drugs or diseases, labs)."""

    sign: FloatArray  # 0 if nonsignificant, withheld or not estimated
    size: FloatArray  # NaN if unknown
    std_error: FloatArray  # NaN if unknown or withheld


@dataclass(frozen=True)
class LabScores:
    """The scores, and the three factors of their terms."""

    score: FloatArray  # (drugs, diseases)
    std_error: FloatArray  # (drugs, diseases); NaN if no estimate contributes to the variance
    weight: FloatArray  # (diseases, labs)
    disease_shift: FloatArray  # (diseases, labs)
    drug_shift: FloatArray  # (drugs, labs)


def compute_lab_scores(
    drug_effects: StandardizedEffects,
    disease_effects: StandardizedEffects,
    correlation: FloatArray,
    is_treatment_target: BoolArray,
    discount: float,
) -> LabScores:
    """Score every drug for every disease.

    Args:
        drug_effects: Of shape (drugs, labs).
        disease_effects: Of shape (diseases, labs).
        correlation: (labs, labs): the correlation matrix of the tests.
        is_treatment_target: (labs,): whether any drug class is prescribed to change the test.
        discount: The weight factor, in [0, 1], of the other tests, and of the part of a shift that
            the median disease shares.
    """
    disease_shift, disease_error = _shrink_effects(disease_effects)
    linear_shift, linear_error = _shrink_effects(drug_effects)
    # Saturation keeps any one effect from dominating. An effect without a standard error was
    # selected for significance, which inflates the noisiest ones, so it gets a lower ceiling.
    ceiling = np.where(np.isfinite(drug_effects.std_error), 1, SMALL_EFFECT_SD)
    ci_low, drug_shift, ci_high = (
        ceiling * np.tanh((linear_shift + z * linear_error) / ceiling) for z in (-Z_95, 0, Z_95)
    )
    drug_error = (ci_high - ci_low) / (2 * Z_95)

    # Each of n perfectly correlated tests gets weight 1/n; an uncorrelated test gets 1.
    is_signed = (disease_effects.sign != 0).astype(float)
    weight = is_signed / np.maximum(is_signed @ correlation**2, 1)
    specificity = 1 - (1 - discount) * _compute_nonspecific_fraction(disease_shift)
    weight *= np.where(is_treatment_target, 1, discount) * specificity

    # The delta method, assuming that the errors have the correlation matrix of the tests.
    drug_variance = _compute_quadratic_forms(drug_error, weight * disease_shift, correlation)
    disease_variance = _compute_quadratic_forms(drug_shift, weight * disease_error, correlation)
    variance = drug_variance + disease_variance
    return LabScores(
        score=-(drug_shift @ (weight * disease_shift).T) + 0.0,  # no negative zero
        std_error=np.sqrt(np.where(variance > 0, variance, np.nan)),
        weight=weight,
        disease_shift=disease_shift,
        drug_shift=drug_shift,
    )


def _shrink_effects(effects: StandardizedEffects) -> tuple[FloatArray, FloatArray]:
    """Return the signed sizes times z^2 / (1 + z^2), and their standard errors."""
    size = np.where(np.isfinite(effects.size), np.abs(effects.size), SMALL_EFFECT_SD)
    size = np.where(effects.sign == 0, 0, np.clip(size, 1e-9, 1e9))
    # A missing standard error is imputed as the largest at which the effect is significant.
    std_error = np.where(np.isfinite(effects.std_error), effects.std_error, size / Z_95)
    return effects.sign * size**3 / np.maximum(size**2 + std_error**2, 1e-300), std_error


def _compute_nonspecific_fraction(disease_shift: FloatArray) -> FloatArray:
    """Return the fraction of each shift that the median disease shares, as general morbidity."""
    median_shift = np.median(disease_shift, axis=0) * (len(disease_shift) >= MIN_DISEASE_COUNT)
    return np.divide(
        median_shift, disease_shift, out=np.zeros_like(disease_shift), where=disease_shift != 0
    ).clip(0, 1)


def _compute_quadratic_forms(
    drug_factors: FloatArray, disease_factors: FloatArray, correlation: FloatArray
) -> FloatArray:
    """Return u' R u in shape (drugs, diseases), where u is the elementwise product of two rows."""
    products = (drug_factors * row for row in disease_factors)
    return np.column_stack([((u @ correlation) * u).sum(axis=1) for u in products])
