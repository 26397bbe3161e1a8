"""The published method: minimize equation 6, the CSCCS objective with an L1 penalty."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import special
from sklearn.linear_model import lasso_path

from pyrepurpose.analysis.drug_effects.csccs_design import Moments
from pyrepurpose.analysis.drug_effects.least_squares import MIN_VARIANCE, solve_least_squares
from pyrepurpose.analysis.drug_effects.sums import add_sums
from pyrepurpose.core.typing import FloatArray

_PENALTY_GRID = np.geomspace(1, 1e-4, 41)  # relative to the smallest penalty that selects nothing
_PENALTIES_PER_CHUNK = 7
_VALIDATION_SOLVER_OPTIONS = {"tol": 1e-7, "max_iter": 2000}
_FINAL_SOLVER_OPTIONS = {"tol": 1e-13, "max_iter": 100_000}


@dataclass(frozen=True)
class LassoFit:
    """The lasso's coefficients at the cross-validated `penalty`, λ."""

    effect: FloatArray  # (drugs,) in the test's unit
    p_value: FloatArray  # (drugs,) from a least-squares refit; NaN for unselected drugs
    penalty: float


def fit_lasso(folds: Sequence[Moments]) -> LassoFit:
    """Cross-validate the penalty over `folds`, the moments of disjoint sets of patients."""
    total: Moments = reduce(add_sums, folds)
    penalties = np.abs(total.xty).max(initial=0) * _PENALTY_GRID
    if penalties[0] <= 0:
        return LassoFit(np.zeros_like(total.xty), np.full_like(total.xty, np.nan), 0.0)
    best_index = _select_penalty(folds, total, penalties)
    effect = _solve_path(total, penalties[: best_index + 1], **_FINAL_SOLVER_OPTIONS)[:, -1]
    return LassoFit(effect, _compute_refit_p_values(total, effect), penalties[best_index])


def _select_penalty(folds: Sequence[Moments], total: Moments, penalties: FloatArray) -> int:
    """Return the index in `penalties` with the lowest validation error, with early stopping.

    `penalties` descend, and the smallest are the slowest to fit.
    """
    validation_sets = [fold for fold in folds if 0 < fold.row_count < total.row_count]
    training_sets = [_subtract_moments(total, fold) for fold in validation_sets]
    warm_starts = np.zeros((len(training_sets), len(total.xty)))
    errors = np.full(len(penalties), np.inf)  # sums of squared errors, less the constant y'y
    for start in range(0, len(penalties), _PENALTIES_PER_CHUNK):
        chunk = slice(start, start + _PENALTIES_PER_CHUNK)
        errors[chunk] = 0
        for validation, training, warm_start in zip(
            validation_sets, training_sets, warm_starts, strict=True
        ):
            scaled = penalties[chunk] * training.row_count / total.row_count
            path = _solve_path(training, scaled, coef_init=warm_start, **_VALIDATION_SOLVER_OPTIONS)
            errors[chunk] += np.einsum(
                "ij,ij->j", path, validation.gram @ path - 2 * validation.xty[:, None]
            )
            warm_start[:] = path[:, -1]
        if errors.argmin() < start - 1:
            break
    return int(errors.argmin())


def _subtract_moments(total: Moments, fold: Moments) -> Moments:
    return Moments(**{name: getattr(total, name) - value for name, value in vars(fold).items()})


def _solve_path(moments: Moments, penalties: FloatArray, **solver_options: object) -> FloatArray:
    """Return the minimizers of ½‖y - Xβ‖² + λ‖β‖₁, with shape (drugs, penalties).

    Given X'X and X'y, scikit-learn uses the data only for y'y, so one placeholder row suffices.
    """
    return lasso_path(
        np.zeros((1, len(moments.xty)), order="F"),
        np.sqrt([max(moments.yty, 0)]),
        alphas=penalties,
        precompute=np.ascontiguousarray(moments.gram),
        Xy=moments.xty,
        check_input=False,
        **solver_options,
    )[1]


def _compute_refit_p_values(moments: Moments, effect: FloatArray) -> FloatArray:
    p_value = np.full_like(effect, np.nan)
    if len(selected_drugs := np.flatnonzero(effect)):
        refit = solve_least_squares(moments.select_columns(selected_drugs))
        if (df := refit.residual_df) > 0:
            variance = refit.inverse_gram.diagonal() * refit.residual_sum_of_squares / df
            t_statistic = np.abs(refit.coefficients) / np.sqrt(np.maximum(variance, MIN_VARIANCE))
            p_value[selected_drugs] = 2 * special.stdtr(df, -t_statistic)
    return p_value
