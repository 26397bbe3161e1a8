"""Empirical calibration: estimate the systematic error of estimates from negative controls."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from pyrepurpose.core.typing import BoolArray, FloatArray

_MAX_FOLD_COUNT = 100  # up to this many controls, cross-validation is leave-one-out
_SD_TOLERANCE = 1e-9
_MIN_SQUARED_FRACTION = 1e-6  # keeps the degrees of freedom finite


@dataclass(frozen=True)
class EmpiricalNull:
    """Without an effect, an estimate has mean `bias` and variance systematic_sd² + std_error²."""

    bias: float
    systematic_sd: float
    bias_variance: float  # the sampling variance of `bias`
    control_count: int

    def compute_p_values(self, effect: FloatArray, std_error: FloatArray) -> FloatArray:
        """Return two-sided p-values from Student's t, as `systematic_sd` is itself an estimate.

        The degrees of freedom are Satterthwaite's.
        """
        variance = self.systematic_sd**2 + std_error**2 + self.bias_variance
        systematic_fraction = self.systematic_sd**2 / variance
        df = (self.control_count - 1) / np.maximum(systematic_fraction**2, _MIN_SQUARED_FRACTION)
        return 2 * special.stdtr(df, -np.abs(effect - self.bias) / np.sqrt(variance))


def fit_empirical_null(effect: FloatArray, std_error: FloatArray) -> EmpiricalNull:
    """Fit the null to estimates of shape (controls,), by restricted maximum likelihood."""

    def estimate_bias(systematic_sd: float) -> tuple[FloatArray, float]:
        weights = 1 / (systematic_sd**2 + std_error**2)
        return weights, float(np.average(effect, weights=weights))

    def compute_deviance(systematic_sd: float) -> float:
        weights, bias = estimate_bias(systematic_sd)
        return weights @ (effect - bias) ** 2 - np.log(weights).sum() + np.log(weights.sum())

    bounds = (0, float(np.ptp(effect)) + _SD_TOLERANCE)
    optimum = optimize.minimize_scalar(
        compute_deviance, bounds=bounds, options={"xatol": _SD_TOLERANCE}
    )
    weights, bias = estimate_bias(optimum.x)
    return EmpiricalNull(bias, float(optimum.x), float(1 / weights.sum()), len(effect))


def calibrate_p_values(
    effect: FloatArray, std_error: FloatArray, is_control: BoolArray
) -> tuple[EmpiricalNull, FloatArray]:
    """Return the null of the negative controls, and each pair's p-value against it.

    The arguments have shape (pairs,). A control is tested against a null fitted without it.
    """
    controls = np.flatnonzero(is_control)
    null = fit_empirical_null(effect[controls], std_error[controls])
    p_values = null.compute_p_values(effect, std_error)
    for held_out in np.array_split(controls, min(len(controls), _MAX_FOLD_COUNT)):
        training = np.setdiff1d(controls, held_out)
        fold_null = fit_empirical_null(effect[training], std_error[training])
        p_values[held_out] = fold_null.compute_p_values(effect[held_out], std_error[held_out])
    return null, p_values
