"""Standard errors clustered by patient, with small-sample intervals and p-values."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from pyrepurpose.analysis.drug_effects.csccs_design import CsccsDesign, Moments, PatientWeights
from pyrepurpose.analysis.drug_effects.least_squares import MIN_SUM_OF_SQUARES, LeastSquaresSolution
from pyrepurpose.core.typing import FloatArray, IntArray

_COLLINEAR_INFLATION = 2
_COLUMNS_PER_CHUNK = 16  # bounds the size of the dense (rows, columns) product
_PRIOR_PATIENT_COUNT = 10  # the weight of the model-based variance, in patients
_MIN_STD_ERROR = float(np.finfo(float).tiny ** 0.5)  # prevents division by 0
_UPPER_QUANTILE = 0.975  # of a two-sided 95% interval


@dataclass(frozen=True)
class SandwichTerms:
    """The sums that need the solution, and therefore a second pass over the patients.

    The weights are those of `PatientWeights`, after partialling out the other columns.
    """

    meat: FloatArray  # (columns, columns)
    weight_sum: FloatArray  # (collinear drugs,)
    squared_weight_sum: FloatArray  # (collinear drugs,)


@dataclass(frozen=True)
class DrugEffectEstimates:
    """Effects on one test, in its unit. Arrays have shape (drugs,); NaN if not estimable."""

    effect: FloatArray
    std_error: FloatArray  # CRV1; the interval and `p_value` use a small-sample correction of it
    ci_low: FloatArray
    ci_high: FloatArray
    p_value: FloatArray
    patient_count: IntArray  # patients whose exposure varies between their results
    effective_patient_count: FloatArray  # Kish's effective sample size
    residual_sd: float
    fitted_result_count: int
    fitted_patient_count: int


def find_collinear_drugs(solution: LeastSquaresSolution, drug_count: int) -> IntArray:
    """Return the indices of drugs whose exposure is partly collinear with other columns.

    Their estimates may depend on the few patients in whom the columns differ.
    """
    is_collinear = solution.is_identified & (solution.variance_inflation > _COLLINEAR_INFLATION)
    return np.flatnonzero(is_collinear[:drug_count])


def compute_sandwich_terms(
    design: CsccsDesign, residuals: FloatArray, collinear_inverse: FloatArray
) -> SandwichTerms:
    """Return one batch's sums.

    Args:
        design: The batch's rows.
        residuals: Shape (rows,).
        collinear_inverse: The inverse Gram matrix's columns at `find_collinear_drugs`.
    """
    weight_sums = np.zeros((2, collinear_inverse.shape[1]))
    for start in range(0, collinear_inverse.shape[1], _COLUMNS_PER_CHUNK):
        chunk = slice(start, start + _COLUMNS_PER_CHUNK)
        weights = design.patient_rows @ design.multiply(collinear_inverse[:, chunk]) ** 2
        weight_sums[:, chunk] = weights.sum(axis=0), (weights**2).sum(axis=0)
    return SandwichTerms(design.compute_meat(residuals), *weight_sums)


def compute_estimates(
    moments: Moments,
    weights: PatientWeights,
    solution: LeastSquaresSolution,
    sandwich: SandwichTerms,
) -> DrugEffectEstimates:
    """Return each drug's exposure coefficient and its uncertainty, from sums over all batches."""
    drug_count = len(weights.weight_sum)
    row_count, cluster_count = moments.row_count, moments.patient_count
    bread = solution.inverse_gram[:drug_count]
    is_estimable = (
        solution.is_identified[:drug_count] & (solution.residual_df > 0) & (cluster_count > 1)
    )
    effect = np.where(is_estimable, solution.coefficients[:drug_count], np.nan)

    # The CRV1 factor. Intercepts are nested in the clusters, so they count as one parameter.
    parameter_count = solution.rank + min(moments.intercept_count, 1)
    cluster_factor = cluster_count / max(cluster_count - 1, 1)
    crv1_factor = cluster_factor * (row_count - 1) / max(row_count - parameter_count, 1)
    variance = crv1_factor * np.einsum("ij,ij->i", bread @ sandwich.meat, bread)
    variance = np.where(is_estimable, np.maximum(variance, 0), np.nan)

    effective_count = weights.weight_sum**2 / np.maximum(
        weights.squared_weight_sum, MIN_SUM_OF_SQUARES
    )
    collinear_drugs = find_collinear_drugs(solution, drug_count)
    effective_count[collinear_drugs] = sandwich.weight_sum**2 / sandwich.squared_weight_sum
    df = np.maximum(effective_count - 1, 1)
    model_variance = solution.residual_variance * bread.diagonal()
    corrected_variance = _correct_variance(variance, model_variance, df)
    corrected_error = np.maximum(np.sqrt(corrected_variance), _MIN_STD_ERROR)
    margin = compute_margin(corrected_error, df)
    return DrugEffectEstimates(
        effect=effect,
        std_error=np.sqrt(variance),
        ci_low=effect - margin,
        ci_high=effect + margin,
        p_value=2 * special.stdtr(df, -np.abs(effect) / corrected_error),
        patient_count=weights.patient_count.astype(np.int64),
        effective_patient_count=effective_count,
        residual_sd=solution.residual_variance**0.5,
        fitted_result_count=row_count,
        fitted_patient_count=cluster_count,
    )


def compute_margin(std_error: FloatArray, df: FloatArray | IntArray) -> FloatArray:
    """Return the half-width of a 95% interval from Student's t with `df` degrees of freedom."""
    return special.stdtrit(df, _UPPER_QUANTILE) * std_error


def _correct_variance(
    clustered_variance: FloatArray, model_variance: FloatArray, df: FloatArray
) -> FloatArray:
    """Correct the downward bias of `clustered_variance`, which is also noisy for a small `df`.

    Where `model_variance` is larger, the result is also shrunk towards it.
    """
    deficit = np.maximum(model_variance - clustered_variance, 0)
    shrinkage = deficit * _PRIOR_PATIENT_COUNT / (df + _PRIOR_PATIENT_COUNT)
    return clustered_variance * (1 + 1 / df) + shrinkage
