"""Survey-weighted regression of every test on every disease, with design-based standard errors.

For a disease D and a test y, the model is y = x'b + beta D among participants who have both. With
r the residual of D on x, beta = sum(w r y) / sum(w r r), and a participant's influence on it is
w r e / sum(w r r), where e is the model's residual. Its variance is that of the total influence of
the primary sampling units (PSUs) within strata: Taylor linearization, as in R's `svyglm`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pyrepurpose.analysis.disease_signs.sample import SurveyDesign
from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray

_RELATIVE_RIDGE = 1e-12  # keeps the Gram matrix invertible when a cycle or group is empty
_COLLINEARITY_TOLERANCE = 1e-7


@dataclass(frozen=True)
class AdjustedDifferences:
    """Cases minus controls in each test's unit, of shape (diseases, labs); NaN if not estimable."""

    estimate: FloatArray
    std_error: FloatArray
    degrees_of_freedom: IntArray
    alternative_estimates: list[FloatArray]  # one for each of `alternative_values`


def fit_adjusted_differences(
    design: SurveyDesign,
    diagnoses: FloatArray,
    weights: FloatArray,
    values: FloatArray,
    alternative_values: Sequence[FloatArray] = (),
) -> AdjustedDifferences:
    """Fit the model for every disease and test.

    Args:
        design: The participants' covariates and sampling design.
        diagnoses: (participants, diseases): 1 for a case, 0 for a control, NaN for neither.
        weights: (participants, labs): sampling weights, 0 where there is no result.
        values: (participants, labs): the results, finite even where the weight is 0.
        alternative_values: Variants of `values` that need an estimate but no standard error.
    """
    answered = (~np.isnan(diagnoses)).astype(np.float64)
    cases = np.nan_to_num(diagnoses)
    lab_count = values.shape[1]
    # The outcomes are all columns of `values`, then each alternative's columns that differ.
    changed_labs = [np.flatnonzero((other != values).any(axis=0)) for other in alternative_values]
    outcome_labs = np.concatenate([np.arange(lab_count), *changed_labs])
    outcome_blocks = [
        values,
        *(other[:, labs] for other, labs in zip(alternative_values, changed_labs, strict=True)),
    ]
    weighted_outcomes = np.ascontiguousarray(np.hstack(outcome_blocks) * weights[:, outcome_labs])

    gram, x_cases, x_outcomes = _compute_moments(
        design, answered, cases, weights, weighted_outcomes
    )
    right_sides = np.stack([x_cases, x_outcomes[:, :lab_count]], axis=-1)
    case_coefficients, value_coefficients = np.moveaxis(np.linalg.solve(gram, right_sides), -1, 0)
    case_weight = cases.T @ weights
    information = case_weight - (case_coefficients * x_cases).sum(axis=-1)  # sum(w r r)
    information[information <= _COLLINEARITY_TOLERANCE * case_weight] = np.nan
    explained = (case_coefficients[:, outcome_labs] * x_outcomes).sum(axis=-1)
    covariance = cases.T @ weighted_outcomes - explained  # sum(w r y)
    block_ends = np.cumsum([block.shape[1] for block in outcome_blocks])
    estimate, *changed_estimates = np.split(
        covariance / information[:, outcome_labs], block_ends[:-1], axis=1
    )
    alternative_estimates = [estimate.copy() for _ in alternative_values]
    for alternative, labs, block in zip(
        alternative_estimates, changed_labs, changed_estimates, strict=True
    ):
        alternative[:, labs] = block

    psu_totals, has_data = _sum_influence_by_psu(
        design, answered, cases, weights, values, case_coefficients, value_coefficients, estimate
    )
    variance, degrees_of_freedom = _compute_stratified_variance(design, psu_totals, has_data)
    std_error = np.where(degrees_of_freedom > 0, np.sqrt(variance) / information, np.nan)
    return AdjustedDifferences(estimate, std_error, degrees_of_freedom, alternative_estimates)


def _build_pattern_indicator(design: SurveyDesign, indicator: FloatArray) -> sparse.csc_array:
    """Return the (patterns, participants) matrix that sums rows with `indicator` 1 by pattern."""
    is_member = indicator > 0
    column_offsets = np.concatenate([[0], np.cumsum(is_member)])
    return sparse.csc_array(
        (indicator[is_member], design.pattern_index[is_member], column_offsets),
        shape=(len(design.patterns), len(indicator)),
    )


def _compute_moments(
    design: SurveyDesign,
    answered: FloatArray,
    cases: FloatArray,
    weights: FloatArray,
    weighted_outcomes: FloatArray,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the weighted sums of x x' and x D by disease and test, and of x y by outcome."""
    x = design.patterns
    disease_count, covariate_count = cases.shape[1], x.shape[1]
    # Most pairs of indicator columns are never both nonzero, so their products are skipped.
    rows, columns = np.nonzero(np.triu(np.abs(x).T @ np.abs(x)))
    products = x[:, rows] * x[:, columns]
    shape = (disease_count, weights.shape[1], covariate_count)
    gram, x_cases = np.zeros((*shape, covariate_count)), np.zeros(shape)
    x_outcomes = np.zeros((disease_count, weighted_outcomes.shape[1], covariate_count))
    for disease in range(disease_count):
        respondents = _build_pattern_indicator(design, answered[:, disease])
        sums = (respondents @ weights).T @ products
        gram[disease][:, rows, columns] = gram[disease][:, columns, rows] = sums
        x_outcomes[disease] = (respondents @ weighted_outcomes).T @ x
        x_cases[disease] = (_build_pattern_indicator(design, cases[:, disease]) @ weights).T @ x
    scale = gram.max(axis=(2, 3), keepdims=True)
    ridge = _RELATIVE_RIDGE * np.where(scale > 0, scale, 1) * np.eye(covariate_count)
    return gram + ridge, x_cases, x_outcomes


def _sum_influence_by_psu(
    design: SurveyDesign,
    answered: FloatArray,
    cases: FloatArray,
    weights: FloatArray,
    values: FloatArray,
    case_coefficients: FloatArray,
    value_coefficients: FloatArray,
    estimate: FloatArray,
) -> tuple[FloatArray, BoolArray]:
    """Return the sum of w r e, and whether it has any term, in shape (PSUs, diseases, labs)."""
    disease_count, lab_count, covariate_count = case_coefficients.shape
    beta = np.nan_to_num(estimate)[..., None]
    # r = [x, D] . residual_coefficients and y - e = [x, D] . model_coefficients
    residual_coefficients, model_coefficients = (
        np.concatenate(blocks, axis=-1).swapaxes(1, 2).copy()
        for blocks in (
            [-case_coefficients, np.ones_like(beta)],
            [value_coefficients - beta * case_coefficients, beta],
        )
    )
    psu_ends = np.cumsum(np.bincount(design.psu))
    totals = np.zeros((len(psu_ends), disease_count, lab_count))
    has_data = np.zeros(totals.shape, dtype=bool)
    for psu, (start, end) in enumerate(zip([0, *psu_ends[:-1]], psu_ends, strict=True)):
        rows = slice(start, end)
        has_data[psu] = answered[rows].T @ weights[rows] > 0
        regressors = np.empty((end - start, covariate_count + 1))
        regressors[:, :-1] = design.patterns[design.pattern_index[rows]]
        for disease in np.flatnonzero(has_data[psu].any(axis=1)):
            regressors[:, -1] = cases[rows, disease]
            influence = regressors @ residual_coefficients[disease]
            influence *= values[rows] - regressors @ model_coefficients[disease]
            influence *= weights[rows]
            totals[psu, disease] = answered[rows, disease] @ influence
    return totals, has_data


def _compute_stratified_variance(
    design: SurveyDesign, psu_totals: FloatArray, has_data: BoolArray
) -> tuple[FloatArray, IntArray]:
    """Return the variance of the sum of `psu_totals` and its degrees of freedom."""
    psu_strata = design.stratum[np.searchsorted(design.psu, np.arange(len(psu_totals)))]
    variance = np.zeros(psu_totals.shape[1:])
    degrees_of_freedom = np.zeros(variance.shape, dtype=np.int64)
    for stratum in np.unique(psu_strata):
        is_member = psu_strata == stratum
        totals, psu_count = psu_totals[is_member], is_member.sum()
        if psu_count == 1:  # centered at the grand mean, which is 0
            variance += totals[0] ** 2
        else:
            sum_of_squares = ((totals - totals.mean(axis=0)) ** 2).sum(axis=0)
            variance += psu_count / (psu_count - 1) * sum_of_squares
        degrees_of_freedom += np.maximum(has_data[is_member].sum(axis=0) - 1, 0)
    return variance, degrees_of_freedom
