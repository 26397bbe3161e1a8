"""An event study of one test around each drug's start: one level per window of days.

A drug's windows are fitted together, with the other drugs and the trend fixed at the joint fit's
coefficients. That takes one small linear system per drug, not one of all drugs by all windows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pyrepurpose.analysis.drug_effects.batch import PatientBatch
from pyrepurpose.analysis.drug_effects.clustered_errors import compute_margin
from pyrepurpose.analysis.drug_effects.csccs_design import CsccsDesign, compute_cross_product
from pyrepurpose.analysis.drug_effects.design_spec import DesignSpec
from pyrepurpose.analysis.drug_effects.least_squares import MIN_VARIANCE
from pyrepurpose.analysis.drug_effects.windows import BASELINE, EXPOSED, LATE_DAYS, PRE_START
from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray

_RIDGE = 1e-6  # gives a window without data a variance of 1 / _RIDGE
_MAX_IDENTIFIED_VARIANCE = 1e-3 / _RIDGE  # in units of the residual variance


@dataclass(frozen=True)
class EventStudySums:
    """Sums over patients, for regressing the joint fit's residuals on each drug's windows."""

    gram: FloatArray  # (drugs, windows, windows)
    meat: FloatArray  # (drugs, windows, windows)
    residual_sum: FloatArray  # (drugs, windows)
    patient_count: IntArray  # (drugs, windows)


@dataclass(frozen=True)
class WindowLevels:
    """The values of `results.drug_effect_course`. Each array has shape (drugs, windows)."""

    level: FloatArray  # NaN if not identified
    margin: FloatArray  # the half-width of the 95% interval
    patient_count: IntArray


@dataclass(frozen=True)
class PeriodLevels:
    """Mean levels of the periods that distinguish an effect from confounding by indication.

    Illnesses differ in duration, so there is one look-back period per pre-start window. It runs
    from that window to the start. The late period is the exposed time after `LATE_DAYS`.
    """

    look_back_level: FloatArray  # (look-backs, drugs)
    look_back_error: FloatArray
    late_level: FloatArray  # (drugs,)
    late_error: FloatArray


@dataclass(frozen=True)
class EventStudy:
    """Levels in the test's unit, relative to the patient's results outside a drug's windows."""

    level: FloatArray  # (drugs, windows)
    is_identified: BoolArray  # (drugs, windows) false without results, or without a baseline
    information: FloatArray  # (drugs, windows) approximately the result count
    clustered_covariance: FloatArray  # (drugs, windows, windows)
    model_covariance: FloatArray  # (drugs, windows, windows) assuming independent errors
    precision: FloatArray  # (drugs, windows, windows) of levels in residual standard deviations
    patient_count: IntArray  # (drugs, windows)

    def summarize_windows(self) -> WindowLevels:
        """Return each level with an interval from the larger of its two variances."""
        variance = np.maximum(
            _get_diagonals(self.clustered_covariance), _get_diagonals(self.model_covariance)
        )
        margin = compute_margin(np.sqrt(variance), np.maximum(self.patient_count - 1, 1))
        level = np.where(self.is_identified, self.level, np.nan)
        return WindowLevels(level, margin, self.patient_count)

    def summarize_periods(self, after_day: FloatArray, window_terms: IntArray) -> PeriodLevels:
        """Average the levels over each period. Both arguments have shape (windows,)."""
        is_pre_start = window_terms == PRE_START
        look_backs = [
            self._average_windows(is_pre_start & (after_day >= first_day))
            for first_day in after_day[is_pre_start]
        ]
        look_back_level, look_back_error = np.swapaxes(look_backs, 0, 1)
        is_late = (window_terms == EXPOSED) & (after_day >= LATE_DAYS)
        return PeriodLevels(look_back_level, look_back_error, *self._average_windows(is_late))

    def _average_windows(self, is_included: BoolArray) -> tuple[FloatArray, FloatArray]:
        """Return the information-weighted mean level by drug, and its standard error.

        The clustered variance is unreliable with few patients, so the larger of the two is used.
        """
        weights = (self.information + _RIDGE) * is_included
        weights /= weights.sum(axis=1, keepdims=True)
        variances = [
            np.einsum("di,dij,dj->d", weights, covariance, weights)
            for covariance in (self.clustered_covariance, self.model_covariance)
        ]
        return (weights * self.level).sum(axis=1), np.sqrt(np.maximum(*variances))


def compute_event_study_sums(
    batch: PatientBatch, spec: DesignSpec, design: CsccsDesign, residuals: FloatArray
) -> EventStudySums:
    """Return the sums of `batch`, given the joint fit's `residuals` for the rows of `design`."""
    drug_count, window_count = shape = len(spec.drugs), len(spec.windows)
    draw_values = np.zeros((len(batch.patient), 3))
    draw_values[design.draws, 0] = 1
    draw_values[design.draws, 1] = np.repeat(1 / design.rows_per_patient, design.rows_per_patient)
    draw_values[design.draws, 2] = residuals
    cell_values = batch.cell_draws @ draw_values
    cells = np.flatnonzero(cell_values[:, 0])
    result_count, result_fraction, residual_sum = cell_values.take(cells, axis=0).T
    column = batch.cell_column[cells]
    drug, window = np.divmod(column, window_count)
    # With one sparse row per patient and drug, a cross product pairs only windows of one drug.
    starts_row = np.diff(batch.cell_patient[cells], prepend=-1) | np.diff(drug, prepend=-1)
    indptr = np.append(np.flatnonzero(starts_row), len(cells)).astype(np.int32)
    row_count, column_count = len(indptr) - 1, drug_count * window_count

    def sum_outer_products(left: FloatArray, right: FloatArray) -> FloatArray:
        by_column = sparse.csr_array((left, column, indptr), (row_count, column_count))
        by_window = sparse.csr_array((right, window, indptr), (row_count, window_count))
        return compute_cross_product(by_column, by_window).reshape(*shape, window_count)

    def sum_by_window(values: FloatArray | None) -> np.ndarray:
        return np.bincount(column, values, column_count).reshape(shape)

    uncentered_gram = sum_by_window(result_count)[:, :, None] * np.eye(window_count)
    return EventStudySums(
        gram=uncentered_gram - sum_outer_products(result_count, result_fraction),
        meat=sum_outer_products(residual_sum, residual_sum),
        residual_sum=sum_by_window(residual_sum),
        patient_count=sum_by_window(None),
    )


def fit_event_study(
    sums: EventStudySums,
    coefficients: FloatArray,
    window_terms: IntArray,
    rebased_drugs: IntArray,
    residual_sd: float,
) -> EventStudy:
    """Estimate each window's level as its joint coefficient plus its fitted residual.

    Args:
        sums: Over all batches.
        coefficients: Of the joint fit, with shape (columns,).
        window_terms: The term index of each window.
        rebased_drugs: The drugs whose terms for earlier results are the last `coefficients`.
        residual_sd: Of the joint fit, in the test's unit.
    """
    drug_count, window_count = sums.residual_sum.shape
    columns = window_terms * drug_count + np.arange(drug_count)[:, None]
    joint_level = np.where(window_terms == BASELINE, 0, coefficients[columns])
    earlier_level = coefficients[len(coefficients) - len(rebased_drugs) :, None]
    joint_level[rebased_drugs, : np.argmax(window_terms == PRE_START)] = earlier_level
    inverse = np.linalg.inv(sums.gram + _RIDGE * np.eye(window_count))
    # The clustered covariance is singular where windows have few patients. The precision is
    # therefore the model-based one, divided by one design effect per drug.
    meat_trace, gram_trace = np.einsum("dii->d", sums.meat), np.einsum("dii->d", sums.gram)
    expected_trace = np.maximum(gram_trace * residual_sd**2, MIN_VARIANCE)
    design_effect = np.maximum(meat_trace / expected_trace, 1)
    return EventStudy(
        level=joint_level + np.einsum("dij,dj->di", inverse, sums.residual_sum),
        is_identified=_get_diagonals(inverse) < _MAX_IDENTIFIED_VARIANCE,
        information=np.maximum(_get_diagonals(sums.gram), 0),
        clustered_covariance=inverse @ sums.meat @ inverse,
        model_covariance=inverse * residual_sd**2,
        precision=sums.gram / design_effect[:, None, None],
        patient_count=sums.patient_count,
    )


def _get_diagonals(matrices: FloatArray) -> FloatArray:
    return np.einsum("dii->di", matrices)
