"""A batch of patients as arrays: the sparse factors from which each test's design is built."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from pyrepurpose.analysis.drug_effects.design_spec import DAYS_PER_YEAR, DesignSpec
from pyrepurpose.core.typing import FloatArray, IntArray

type ColumnArrays = Mapping[str, Any]  # equally long arrays, by column name

_EPOCH_YEAR = 1970
# The covariate is (age - _CENTER_AGE)² / _SQUARED_AGE_SCALE, with age in years.
_CENTER_AGE, _SQUARED_AGE_SCALE = 50, 100


@dataclass(frozen=True)
class PatientBatch:
    """Patients of one cross-validation fold. Every sparse matrix is an indicator matrix.

    A draw is one patient's results at one time, and draws are ordered by patient and time.
    A cell is one patient's window of days around one drug's start.
    """

    fold: int
    patient: IntArray  # (draws,) the patient's index in the batch
    day: FloatArray  # (draws,) days since 1970
    trend: FloatArray  # (draws, covariates) calendar time, season and age
    results: FloatArray  # (labs, draws) demeaned; NaN if absent or the patient's only result
    terms: dict[float, sparse.csr_array]  # by lag: (draws, term * drug_count + drug)
    earlier_draws: sparse.csr_array  # (drugs, draws) those before the drug's pre-start period
    cell_draws: sparse.csr_array  # (cells, draws); cells are ordered by patient and column
    cell_patient: IntArray  # (cells,)
    cell_column: IntArray  # (cells,) drug * window_count + window


def build_batch(
    fold: int, spec: DesignSpec, draws: ColumnArrays, results: ColumnArrays, timing: ColumnArrays
) -> PatientBatch:
    """Assemble a batch from rows in which `draw`, `lab` and `drug` are indices.

    Args:
        fold: The patients' cross-validation fold.
        spec: Gives the meaning of the indices `lab` and `drug`.
        draws: `patient_key`, `day` and `birth_year`, in the order of `draw`.
        results: `draw`, `lab` and `demeaned_value`.
        timing: `draw`, `drug`, `days_from_start` and `stopped`.
    """
    patient = np.unique(draws["patient_key"], return_inverse=True)[1].astype(np.int32)
    draw_count = len(patient)
    values = np.full((len(spec.labs), draw_count), np.nan)
    values[results["lab"], results["draw"]] = results["demeaned_value"]

    window = spec.windows.find_indices(timing["days_from_start"], timing["stopped"])
    column_count = len(spec.drugs) * len(spec.windows)
    column = timing["drug"] * len(spec.windows) + window
    cell_keys, cell = np.unique(
        patient[timing["draw"]].astype(np.int64) * column_count + column, return_inverse=True
    )
    cell_patient, cell_column = np.divmod(cell_keys, column_count)
    return PatientBatch(
        fold=fold,
        patient=patient,
        day=draws["day"],
        trend=_build_trend(spec.knot_days, draws["day"], draws["birth_year"]),
        results=values,
        terms={
            lag_days: _build_terms(spec, lag_days, timing, window, draw_count)
            for lag_days in set(spec.lag_days.values())
        },
        earlier_draws=_mark_earlier_draws(spec, patient, timing),
        cell_draws=_build_indicators(
            cell.astype(np.int32), timing["draw"], (len(cell_keys), draw_count)
        ),
        cell_patient=cell_patient.astype(np.int32),
        cell_column=cell_column.astype(np.int32),
    )


def _build_terms(
    spec: DesignSpec, lag_days: float, timing: ColumnArrays, window: IntArray, draw_count: int
) -> sparse.csr_array:
    window_terms = spec.windows.assign_terms(lag_days)
    term = window_terms[window].astype(np.int32)
    has_column = term >= 0
    column = term * len(spec.drugs) + timing["drug"]
    shape = (draw_count, (window_terms.max() + 1) * len(spec.drugs))
    return _build_indicators(timing["draw"][has_column], column[has_column], shape)


def _mark_earlier_draws(
    spec: DesignSpec, patient: IntArray, timing: ColumnArrays
) -> sparse.csr_array:
    """Mark the draws before a patient's first draw in a drug's pre-start or later windows."""
    shape = (len(spec.drugs), len(patient))
    in_windows = timing["days_from_start"] > -spec.windows.pre_start_days
    keys = np.ravel_multi_index((timing["drug"][in_windows], timing["draw"][in_windows]), shape)
    drug, draw = np.unravel_index(np.sort(keys), shape)
    is_first = (np.diff(drug, prepend=-1) | np.diff(patient[draw], prepend=-1)) != 0
    drug, first_draw = drug[is_first], draw[is_first]
    # Concatenate the ranges [first_draw - count, first_draw).
    counts = first_draw - np.searchsorted(patient, patient[first_draw])
    earlier_draws = np.arange(counts.sum()) + np.repeat(first_draw - np.cumsum(counts), counts)
    return _build_indicators(np.repeat(drug, counts), earlier_draws, shape)


def _build_trend(knot_days: FloatArray, day: FloatArray, birth_year: FloatArray) -> FloatArray:
    """Return piecewise-linear calendar time, an annual sine and cosine, and squared age."""
    years, knots = day / DAYS_PER_YEAR, knot_days / DAYS_PER_YEAR
    segments = np.clip(years[:, None], np.append(-np.inf, knots), np.append(knots, np.inf))
    centered_age = np.nan_to_num(_EPOCH_YEAR + years - birth_year - _CENTER_AGE)
    angle = 2 * np.pi * years
    return np.column_stack(
        [segments, np.sin(angle), np.cos(angle), centered_age**2 / _SQUARED_AGE_SCALE]
    )


def _build_indicators(row: IntArray, column: IntArray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(row)), (row, column)), shape=shape)
