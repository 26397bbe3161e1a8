"""Measure the collinearity of each drug's exposure with the other columns of the design."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pyrepurpose.analysis.drug_effects.least_squares import LeastSquaresSolution
from pyrepurpose.core.typing import BoolArray, FloatArray
from pyrepurpose.warehouse.settings.diagnostics import DiagnosticThresholds

_MIN_OVERLAP = 0.005  # smaller overlaps are set to 0, to keep the matrix sparse
_MIN_EXPOSURE_SUM_OF_SQUARES = 0.5  # that of one exposed and one unexposed result
_MIN_RELATIVE_CORRELATION = 0.6  # of a named column's partial correlation to the largest


@dataclass(frozen=True)
class Separability:
    """Whether each drug's effect on one test can be distinguished from the other terms."""

    variance_inflation: FloatArray  # (drugs,)
    is_inseparable: BoolArray  # (drugs,)
    collinear_terms: dict[int, str]  # by inseparable drug: the names of the terms responsible
    overlap: sparse.csr_array  # (drugs, drugs) the fraction of the row's exposure that is shared


def measure_separability(
    gram: FloatArray,
    solution: LeastSquaresSolution,
    effective_patient_count: FloatArray,
    drugs: list[str],
    term_count: int,
    thresholds: DiagnosticThresholds,
) -> Separability:
    """Flag the drugs whose variance inflation factor is too high.

    Args:
        gram: The Gram matrix without terms for earlier results.
        solution: The solution of that system.
        effective_patient_count: Shape (drugs,).
        drugs: The drugs' names, in the order of the columns.
        term_count: The number of columns per drug.
        thresholds: Those named `separable_*` apply.
    """
    drug_count = len(drugs)
    inflation = solution.variance_inflation[:drug_count]
    is_inseparable = (inflation > thresholds.separable_max_inflation) | (
        (inflation > thresholds.separable_small_sample_inflation)
        & (effective_patient_count < thresholds.separable_small_sample_patients)
    )
    collinear_terms = {
        drug: _describe_collinear_terms(solution.inverse_gram, drug, drugs, term_count)
        for drug in np.flatnonzero(is_inseparable).tolist()
    }
    exposure_gram = gram[:drug_count, :drug_count]
    sum_of_squares = np.maximum(exposure_gram.diagonal()[:, None], _MIN_EXPOSURE_SUM_OF_SQUARES)
    overlap = np.abs(exposure_gram) / sum_of_squares
    np.fill_diagonal(overlap, 0)
    overlap[overlap < _MIN_OVERLAP] = 0
    return Separability(inflation, is_inseparable, collinear_terms, sparse.csr_array(overlap))


def _describe_collinear_terms(
    inverse_gram: FloatArray, drug: int, drugs: list[str], term_count: int
) -> str:
    """Name the columns with the largest partial correlations with the exposure of `drug`."""
    variances = inverse_gram.diagonal()
    # Proportional to the absolute partial correlation.
    correlation = np.abs(inverse_gram[drug]) / np.sqrt(np.where(variances > 0, variances, np.inf))
    correlation[drug] = 0
    names = set()
    for column in np.flatnonzero(correlation >= _MIN_RELATIVE_CORRELATION * correlation.max()):
        term, other_drug = divmod(column, len(drugs))
        if term >= term_count:
            names.add("the time trend")
        else:
            names.add("the days around its own start" if other_drug == drug else drugs[other_drug])
    return ", ".join(sorted(names))
