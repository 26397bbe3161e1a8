"""Fit one test by the default and the published method, in up to three passes over the patients.

The first pass sums the moments. An optional pass tests the baselines. The last pass sums what
depends on the residuals: the sandwich terms and the event study.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pyrepurpose.analysis.drug_effects.baseline import select_rebased_drugs
from pyrepurpose.analysis.drug_effects.batch import PatientBatch
from pyrepurpose.analysis.drug_effects.bayes_factors import (
    LogBayesFactors,
    build_effect_profiles,
    build_illness_profiles,
    compute_log_bayes_factors,
)
from pyrepurpose.analysis.drug_effects.clustered_errors import (
    DrugEffectEstimates,
    SandwichTerms,
    compute_estimates,
    compute_sandwich_terms,
    find_collinear_drugs,
)
from pyrepurpose.analysis.drug_effects.csccs_design import (
    CsccsDesign,
    Moments,
    PatientWeights,
    build_demeaned_design,
)
from pyrepurpose.analysis.drug_effects.csccs_lasso import LassoFit, fit_lasso
from pyrepurpose.analysis.drug_effects.design_spec import DesignSpec
from pyrepurpose.analysis.drug_effects.event_study import (
    EventStudySums,
    PeriodLevels,
    WindowLevels,
    compute_event_study_sums,
    fit_event_study,
)
from pyrepurpose.analysis.drug_effects.least_squares import (
    MIN_SD,
    LeastSquaresSolution,
    solve_least_squares,
)
from pyrepurpose.analysis.drug_effects.separability import Separability, measure_separability
from pyrepurpose.analysis.drug_effects.sums import BatchCollection
from pyrepurpose.analysis.drug_effects.windows import EXPOSED, WITHIN_LAG
from pyrepurpose.core.typing import BoolArray, IntArray
from pyrepurpose.warehouse.settings.diagnostics import DiagnosticThresholds

type DesignBuilder = Callable[[PatientBatch], CsccsDesign]


@dataclass(frozen=True)
class LabFit:
    """Everything that is estimated for one test."""

    estimates: DrugEffectEstimates
    window_levels: WindowLevels
    period_levels: PeriodLevels
    log_bayes_factors: LogBayesFactors
    separability: Separability
    is_rebased: BoolArray  # (drugs,) whether only results after stopping are the baseline
    lasso: LassoFit | None  # over `lasso_drugs`


@dataclass(frozen=True)
class _MomentSums:
    moments: Moments
    weights: PatientWeights
    lasso_moments: dict[int, Moments]  # by fold


@dataclass(frozen=True)
class _ResidualSums:
    sandwich: SandwichTerms
    event_study: EventStudySums | None


def fit_lab(
    batches: BatchCollection,
    spec: DesignSpec,
    lab: str,
    lasso_drugs: IntArray,
    thresholds: DiagnosticThresholds,
) -> LabFit:
    """Fit the test `lab`. `lasso_drugs` indexes `spec.drugs`, and is empty to skip the lasso."""
    drug_count = len(spec.drugs)
    build_design = partial(build_demeaned_design, spec=spec, lab=lab)
    sums = batches.aggregate(partial(_sum_moments, build_design, drug_count, lasso_drugs))
    folds = sorted(sums.lasso_moments)
    # Popping releases the folds' Gram matrices before the larger system is solved.
    lasso = fit_lasso([sums.lasso_moments.pop(fold) for fold in folds]) if folds else None

    initial_solution = solve_least_squares(sums.moments)
    rebased_drugs, moments = select_rebased_drugs(
        batches, build_design, sums.moments, initial_solution, drug_count, thresholds
    )
    solution = solve_least_squares(moments) if len(rebased_drugs) else initial_solution

    def build_rebased_design(batch: PatientBatch) -> CsccsDesign:
        design = build_design(batch)
        return replace(design, earlier_terms=design.build_earlier_terms(batch, rebased_drugs))

    residual_sums = _sum_residuals(
        batches, build_rebased_design, spec, solution, with_event_study=True
    )
    estimates = compute_estimates(moments, sums.weights, solution, residual_sums.sandwich)

    assert residual_sums.event_study is not None
    windows, lag_days, residual_sd = spec.windows, spec.lag_days[lab], estimates.residual_sd
    window_terms = windows.assign_terms(lag_days)
    event_study = fit_event_study(
        residual_sums.event_study, solution.coefficients, window_terms, rebased_drugs, residual_sd
    )
    return LabFit(
        estimates=estimates,
        window_levels=event_study.summarize_windows(),
        period_levels=event_study.summarize_periods(windows.after_day, window_terms),
        log_bayes_factors=compute_log_bayes_factors(
            event_study.level / max(residual_sd, MIN_SD),
            event_study.precision,
            build_effect_profiles(windows, lag_days),
            build_illness_profiles(windows),
        ),
        separability=measure_separability(
            sums.moments.gram,
            initial_solution,
            estimates.effective_patient_count,
            spec.drugs,
            window_terms.max() + 1,
            thresholds,
        ),
        is_rebased=np.isin(np.arange(drug_count), rebased_drugs),
        lasso=lasso,
    )


def fit_clustered_regression(
    batches: BatchCollection, spec: DesignSpec, build_design: DesignBuilder
) -> DrugEffectEstimates:
    """Fit the design from `build_design`, without terms for earlier results or diagnostics."""
    sums = batches.aggregate(partial(_sum_moments, build_design, len(spec.drugs), np.arange(0)))
    solution = solve_least_squares(sums.moments)
    residual_sums = _sum_residuals(batches, build_design, spec, solution, with_event_study=False)
    return compute_estimates(sums.moments, sums.weights, solution, residual_sums.sandwich)


def stack_field(results_by_lab: Sequence[object], name: str) -> np.ndarray:
    """Return the attribute `name` of each test's result, with shape (labs, ...)."""
    return np.array([getattr(result, name) for result in results_by_lab])


def _sum_moments(
    build_design: DesignBuilder, drug_count: int, lasso_drugs: IntArray, batch: PatientBatch
) -> _MomentSums:
    design = build_design(batch)
    moments, weights = design.compute_moments(drug_count)
    if not len(lasso_drugs):
        return _MomentSums(moments, weights, {})
    # The published method has no lag, so its exposure is the sum of both on-drug terms.
    term_count = design.terms.shape[1] // drug_count
    column_sets = [
        lasso_drugs + term * drug_count for term in (EXPOSED, WITHIN_LAG) if term < term_count
    ]
    return _MomentSums(moments, weights, {batch.fold: moments.select_columns(*column_sets)})


def _sum_residuals(
    batches: BatchCollection,
    build_design: DesignBuilder,
    spec: DesignSpec,
    solution: LeastSquaresSolution,
    *,
    with_event_study: bool,
) -> _ResidualSums:
    # The closure must not capture `solution`: Spark would send its whole inverse to every task.
    coefficients = solution.coefficients
    collinear_inverse = solution.inverse_gram[:, find_collinear_drugs(solution, len(spec.drugs))]

    def summarize_batch(batch: PatientBatch) -> _ResidualSums:
        design = build_design(batch)
        residuals = design.y - design.multiply(coefficients)
        return _ResidualSums(
            compute_sandwich_terms(design, residuals, collinear_inverse),
            compute_event_study_sums(batch, spec, design, residuals) if with_event_study else None,
        )

    return batches.aggregate(summarize_batch)
