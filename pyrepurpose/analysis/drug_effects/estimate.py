"""Estimate every drug's effect on every test from health records. Both engines run this."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from pyrepurpose.analysis.drug_effects.clustered_errors import DrugEffectEstimates
from pyrepurpose.analysis.drug_effects.csccs_design import build_differenced_design
from pyrepurpose.analysis.drug_effects.design_spec import (
    CohortCounts,
    DesignSpec,
    build_design_spec,
)
from pyrepurpose.analysis.drug_effects.diagnostics import run_diagnostics
from pyrepurpose.analysis.drug_effects.fit import LabFit, fit_clustered_regression, fit_lab
from pyrepurpose.analysis.drug_effects.signs import assign_signs
from pyrepurpose.analysis.drug_effects.sums import BatchCollection
from pyrepurpose.analysis.drug_effects.tables import (
    DrugEffectWriter,
    read_paper_labs,
    read_typical_sd,
)
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.core.parallel import map_in_parallel
from pyrepurpose.core.progress import show_progress_bar
from pyrepurpose.warehouse.stage import StageContext

# One test's fit needs a fixed amount of memory, plus some matrices of the Gram matrix's size.
_BASE_GB_PER_FIT = 0.1
_MATRICES_PER_FIT = 6
_GB_PER_FLOAT = 8e-9
_COLUMNS_PER_DRUG = 2  # exposed and pre-start


class RecordSource(Protocol):
    """An engine's access to the health records."""

    def count_cohort(self) -> CohortCounts:
        """Return the counts of all patients."""

    def build_batches(self, spec: DesignSpec) -> BatchCollection:
        """Convert all patients to batches with the columns of `spec`."""


def estimate_effects(context: StageContext, records: RecordSource) -> None:
    """Fit both methods to `records`, and fill the output tables of the stage "drug effects"."""
    connection, settings, limits = context.connection, context.settings, context.limits
    min_patient_count = settings.min_patients_per_drug
    counts = records.count_cohort()
    spec = build_design_spec(counts, settings)
    batches = records.build_batches(spec)
    paper_labs = read_paper_labs(connection)
    paper_drugs = np.flatnonzero(
        [counts.tested_patients[drug] >= min_patient_count for drug in spec.drugs]
    )

    def fit_both_methods(lab: str) -> LabFit:
        lasso_drugs = paper_drugs if lab in paper_labs else paper_drugs[:0]
        return fit_lab(batches, spec, lab, lasso_drugs, thresholds=settings)

    def fit_adjacent_differences(lab: str) -> DrugEffectEstimates:
        build_design = partial(
            build_differenced_design, spec=spec, lab=lab, max_gap_days=settings.adjacent_max_days
        )
        return fit_clustered_regression(batches, spec, build_design)

    fits = map_labs(fit_both_methods, spec, limits, "Fitting the tests")
    estimates = [fit.estimates for fit in fits]
    diagnostics = run_diagnostics(fits, spec.drugs, thresholds=settings)
    signs = assign_signs(estimates, diagnostics, read_typical_sd(connection, spec.labs), settings)

    writer = DrugEffectWriter(connection, spec)
    writer.write_drug_use(counts)
    writer.write_paper_effects(fits, paper_drugs, settings.paper_p_value)
    writer.write_default_effects(fits, signs)
    writer.write_lab_fits(estimates)
    writer.write_event_studies(fits, signs)
    writer.write_diagnostics(diagnostics, signs)
    if settings.adjacent_differences == "on":
        differences = map_labs(fit_adjacent_differences, spec, limits, "Fitting the differences")
        writer.write_sensitivity(differences, min_patient_count)


def map_labs[Fit](
    fit: Callable[[str], Fit], spec: DesignSpec, limits: ResourceLimits, description: str
) -> list[Fit]:
    """Apply `fit` to each of `spec.labs` in parallel, under a progress bar with `description`.

    BLAS is single-threaded within a fit, so no result depends on the thread count.
    """

    def fit_with_progress(lab: str) -> Fit:
        result = fit(lab)
        advance(1)
        return result

    gram_gb = _GB_PER_FLOAT * (_COLUMNS_PER_DRUG * len(spec.drugs)) ** 2
    thread_count = limits.get_worker_count(_BASE_GB_PER_FIT + _MATRICES_PER_FIT * gram_gb)
    with (
        threadpool_limits(1),
        # Coordinate descent converges slowly for nearly collinear drugs, with no loss of fit.
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        show_progress_bar(description, len(spec.labs)) as advance,
    ):
        return map_in_parallel(fit_with_progress, spec.labs, thread_count)
