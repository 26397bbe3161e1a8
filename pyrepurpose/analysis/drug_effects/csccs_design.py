"""The CSCCS design of one test in one batch (equations 2 to 5), and its sufficient statistics.

Equation 2 is y = Za + Xβ + ε, where Z maps results to patients and a holds their intercepts.
Equations 4 and 5 eliminate a by subtracting each patient's mean from y and X. That would make X
dense within each patient, so X stays sparse here and its products are corrected instead.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from pyrepurpose.analysis.drug_effects.batch import PatientBatch
from pyrepurpose.analysis.drug_effects.design_spec import DesignSpec
from pyrepurpose.core.typing import FloatArray, IntArray


@dataclass(frozen=True)
class Moments:
    """The sufficient statistics of equation 5. Columns are the drugs' terms, then the trend's."""

    gram: FloatArray  # (columns, columns) X'X - S' diag(1/n) S, with S = Z'X and n = Z'1
    xty: FloatArray  # (columns,) X'y
    yty: float
    row_count: int
    patient_count: int
    intercept_count: int  # the patients' intercepts that demeaning eliminated

    def select_columns(self, *column_sets: IntArray) -> Moments:
        """Return the moments of a set of columns, or of the elementwise sum of several sets."""
        gram = sum(
            self.gram.take(rows, axis=0).take(columns, axis=1)
            for rows in column_sets
            for columns in column_sets
        )
        xty = sum(self.xty[columns] for columns in column_sets)
        return replace(self, gram=np.asarray(gram), xty=np.asarray(xty))


@dataclass(frozen=True)
class PatientWeights:
    """Sums of w, a patient's sum of squares in a drug's exposure column. Each is (drugs,)."""

    patient_count: FloatArray  # patients with w > 0
    weight_sum: FloatArray
    squared_weight_sum: FloatArray


@dataclass(frozen=True)
class CsccsDesign:
    """One regression's rows. Its columns are `terms`, `trend` and then `earlier_terms`.

    The patients' intercepts are already eliminated from `y`, `trend` and `earlier_terms`. If
    `must_demean_terms` is true, they are not eliminated from `terms`, and the methods do that.
    """

    draws: IntArray  # (rows,) indices into the batch
    y: FloatArray  # (rows,)
    terms: sparse.csr_array  # (rows, term_count * drug_count)
    trend: FloatArray  # (rows, covariates)
    patient_rows: sparse.csr_array  # (patients, rows) Z'
    must_demean_terms: bool
    earlier_terms: sparse.csr_array | None = None  # from `build_earlier_terms`

    @property
    def rows_per_patient(self) -> IntArray:
        """An array of shape (patients,)."""
        return np.diff(self.patient_rows.indptr)

    def build_earlier_terms(self, batch: PatientBatch, drugs: IntArray) -> sparse.csr_array:
        """Return demeaned indicators, (rows, len(drugs)), of results before a pre-start period."""
        indicators = batch.earlier_draws[drugs].T.tocsr()[self.draws]
        means = sparse.diags_array(1 / self.rows_per_patient) @ (self.patient_rows @ indicators)
        return indicators - self.patient_rows.T.tocsr() @ means

    def compute_moments(self, drug_count: int) -> tuple[Moments, PatientWeights]:
        """Return the moments of `terms` and `trend`, and the weights of the exposure columns."""
        transposed = self.terms.T.tocsr()
        gram = compute_cross_product(transposed.T, self.terms)
        sums = self.patient_rows @ (self.terms if self.must_demean_terms else abs(self.terms))
        weights = sums.data
        if self.must_demean_terms:
            means = sums.copy()
            means.data /= np.repeat(self.rows_per_patient, np.diff(sums.indptr))
            gram -= compute_cross_product(sums, means)
            weights = sums.data * (1 - means.data)
        patient_count = self.patient_rows.shape[0]
        moments = Moments(
            gram=_append_dense_columns(gram, transposed @ self.trend, self.trend),
            xty=np.append(transposed @ self.y, self.y @ self.trend),
            yty=float(self.y @ self.y),
            row_count=len(self.y),
            patient_count=patient_count,
            intercept_count=patient_count if self.must_demean_terms else 0,
        )
        weight_sums = (
            np.bincount(sums.indices, values, drug_count)[:drug_count].astype(float)
            for values in (weights > 0, weights, weights**2)
        )
        return moments, PatientWeights(*weight_sums)

    def multiply(self, coefficients: FloatArray) -> FloatArray:
        """Return the demeaned design times `coefficients`, of shape (columns,) or (columns, k)."""
        trend_start = self.terms.shape[1]
        trend_end = trend_start + self.trend.shape[1]
        product = self.terms @ coefficients[:trend_start]
        if self.must_demean_terms:
            product = _demean_by_patient(self.patient_rows, product)
        if self.earlier_terms is not None:
            product += self.earlier_terms @ coefficients[trend_end:]
        return product + self.trend @ coefficients[trend_start:trend_end]

    def compute_meat(self, residuals: FloatArray) -> FloatArray:
        """Return the sandwich estimator's meat U'U, (columns, columns), for U = Z' diag(e) X.

        Each patient's demeaned `residuals` e sum to 0, so X needs no demeaning here.
        """
        weighted_rows = self.patient_rows.copy()
        weighted_rows.data = residuals
        scores, dense_scores = weighted_rows @ self.terms, weighted_rows @ self.trend
        if self.earlier_terms is not None:
            dense_scores = np.hstack([dense_scores, (weighted_rows @ self.earlier_terms).toarray()])
        term_meat = compute_cross_product(scores, scores)
        return _append_dense_columns(term_meat, scores.T @ dense_scores, dense_scores)


def build_demeaned_design(batch: PatientBatch, spec: DesignSpec, lab: str) -> CsccsDesign:
    """Return the design of equation 5 for the results of `lab`."""
    values = batch.results[spec.labs.index(lab)]
    draws = np.flatnonzero(~np.isnan(values))
    patient_rows = _build_patient_rows(batch.patient[draws])
    # Subtract each patient's first row before the mean. Otherwise the rounding error of the mean
    # of absolute dates would dominate differences of hours, as in a hospital stay.
    first_draws = np.repeat(draws[patient_rows.indptr[:-1]], np.diff(patient_rows.indptr))
    shifted_trend = batch.trend.take(draws, 0) - batch.trend.take(first_draws, 0)
    trend = _demean_by_patient(patient_rows, shifted_trend)
    terms = batch.terms[spec.lag_days[lab]][draws]
    return CsccsDesign(draws, values[draws], terms, trend, patient_rows, must_demean_terms=True)


def build_differenced_design(
    batch: PatientBatch, spec: DesignSpec, lab: str, max_gap_days: float
) -> CsccsDesign:
    """Return first differences of a patient's results of `lab` at most `max_gap_days` apart."""
    values = batch.results[spec.labs.index(lab)]
    draws = np.flatnonzero(~np.isnan(values))
    is_pair = (np.diff(batch.patient[draws]) == 0) & (np.diff(batch.day[draws]) <= max_gap_days)
    previous, current = draws[:-1][is_pair], draws[1:][is_pair]
    y, terms, trend = (
        array[current] - array[previous]
        for array in (values, batch.terms[spec.lag_days[lab]], batch.trend)
    )
    patient_rows = _build_patient_rows(batch.patient[current])
    return CsccsDesign(current, y, terms, trend, patient_rows, must_demean_terms=False)


def compute_cross_product(left: sparse.sparray, right: sparse.csr_array) -> FloatArray:
    """Return `left`' `right` as a dense matrix, without a sparse intermediate."""
    return safe_sparse_dot(left.T.tocsr(), right, dense_output=True)


def _build_patient_rows(patient: IntArray) -> sparse.csr_array:
    """Return Z' for the ascending patient indices `patient`."""
    row_count = len(patient)
    indptr = np.append(np.flatnonzero(np.diff(patient, prepend=-1)), row_count).astype(np.int32)
    indices = np.arange(row_count, dtype=np.int32)
    return sparse.csr_array((np.ones(row_count), indices, indptr), (len(indptr) - 1, row_count))


def _demean_by_patient(patient_rows: sparse.csr_array, values: FloatArray) -> FloatArray:
    row_counts = np.diff(patient_rows.indptr)
    return values - np.repeat(((patient_rows @ values).T / row_counts).T, row_counts, axis=0)


def _append_dense_columns(gram: FloatArray, cross: FloatArray, dense: FloatArray) -> FloatArray:
    """Return the Gram matrix of [A, `dense`], given `gram` = A'A and `cross` = A' `dense`."""
    return np.block([[gram, cross], [cross.T, dense.T @ dense]])
