"""Fit one model with pyrepurpose or a peer, and print JSON: IMPLEMENTATION DATABASE.

The model is the first paper's: a level for each patient and a term for each drug. The `speed`
benchmark runs each implementation in its own process.
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.support.harness import fetch_frame
from pyrepurpose.analysis.drug_effects.batch import PatientBatch
from pyrepurpose.analysis.drug_effects.csccs_design import build_demeaned_design
from pyrepurpose.analysis.drug_effects.csccs_lasso import fit_lasso
from pyrepurpose.analysis.drug_effects.design_spec import DesignSpec, build_design_spec
from pyrepurpose.analysis.drug_effects.estimate import map_labs
from pyrepurpose.analysis.drug_effects.fit import fit_clustered_regression
from pyrepurpose.analysis.drug_effects.local import LocalRecords
from pyrepurpose.analysis.drug_effects.sums import BatchCollection
from pyrepurpose.core.limits import DEFAULT_LIMITS
from pyrepurpose.warehouse.connection import open_for_write
from pyrepurpose.warehouse.settings import read_settings

LAB = "glucose"  # in the most frequently measured panel
RESULTS_QUERY = f"""
    SELECT patient_key AS patient, measured_at, demeaned_value AS y
    FROM model.demeaned_result WHERE lab = '{LAB}' AND n_results > 1"""
EXPOSURE_QUERY = "SELECT patient_key AS patient, measured_at, drug FROM model.exposure"


@dataclass(frozen=True)
class ExposureOnlyBatches:
    """`batches` without the trend and pre-start columns."""

    batches: BatchCollection
    drug_count: int

    def aggregate[Sums](self, summarize: Callable[[PatientBatch], Sums]) -> Sums:
        def summarize_exposures(batch: PatientBatch) -> Sums:
            terms = {lag: matrix[:, : self.drug_count] for lag, matrix in batch.terms.items()}
            return summarize(replace(batch, terms=terms, trend=batch.trend[:, :0]))

        return self.batches.aggregate(summarize_exposures)


def time_product(database: Path) -> dict[str, object]:
    """Return each step's mean seconds per test, and the estimates and errors for `LAB`."""
    with open_for_write(database, DEFAULT_LIMITS) as connection:
        start_time, records = time.perf_counter(), LocalRecords(connection, DEFAULT_LIMITS)
        spec = build_design_spec(records.count_cohort(), read_settings(connection))
        batches = records.build_batches(spec)
        seconds = {"reading": (time.perf_counter() - start_time) / len(spec.labs)}
        exposure_batches = ExposureOnlyBatches(batches, len(spec.drugs))
        fits = {}
        for name, fit in {
            "clustered": partial(_fit_clustered, exposure_batches, spec),
            "default": partial(_fit_clustered, batches, spec),
            "lasso": partial(_fit_lasso, exposure_batches, spec),
        }.items():
            start_time = time.perf_counter()
            fits[name] = map_labs(fit, spec, DEFAULT_LIMITS, name)
            seconds[name] = (time.perf_counter() - start_time) / len(spec.labs)
    estimates = fits["clustered"][spec.labs.index(LAB)]
    return seconds | {"estimates": [estimates.effect.tolist(), estimates.std_error.tolist()]}


def time_pyfixest(database: Path) -> dict[str, object]:
    """Return the seconds of pyfixest's clustered fit of `LAB`, and its estimates and errors."""
    from pyfixest import feols

    results, exposures = _read_dense_design(database)
    formula, data = f"y ~ {' + '.join(exposures)} | patient", results.join(exposures)
    warmup_formula = f"y ~ {exposures.columns[0]} | patient"
    feols(warmup_formula, data[:50_000], vcov={"CRV1": "patient"})
    start_time = time.perf_counter()
    fit = feols(formula, data, vcov={"CRV1": "patient"})
    seconds = time.perf_counter() - start_time
    return {"seconds": seconds, "estimates": [fit.coef().tolist(), fit.se().tolist()]}


def time_dense_lasso(database: Path) -> dict[str, object]:
    """Return the seconds of scikit-learn's cross-validated lasso of `LAB`."""
    from sklearn.linear_model import LassoCV

    results, exposures = _read_dense_design(database)
    start_time = time.perf_counter()
    x = exposures - exposures.groupby(results["patient"]).transform("mean")
    LassoCV(alphas=41, eps=1e-4, fit_intercept=False).fit(x, results["y"])
    return {"seconds": time.perf_counter() - start_time}


def _fit_clustered(batches: BatchCollection, spec: DesignSpec, lab: str) -> object:
    build_design = partial(build_demeaned_design, spec=spec, lab=lab)
    return fit_clustered_regression(batches, spec, build_design)


def _fit_lasso(batches: BatchCollection, spec: DesignSpec, lab: str) -> object:
    def compute_fold_moments(batch: PatientBatch) -> dict[int, object]:
        design = build_demeaned_design(batch, spec, lab)
        return {batch.fold: design.compute_moments(len(spec.drugs))[0]}

    return fit_lasso(list(batches.aggregate(compute_fold_moments).values()))


def _read_dense_design(database: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the results of `LAB` and their (results, drugs) exposures. This is not timed."""
    results = fetch_frame(database, RESULTS_QUERY)
    exposed = results.reset_index().merge(fetch_frame(database, EXPOSURE_QUERY))
    drug_index, drugs = pd.factorize(exposed["drug"], sort=True)
    matrix = np.zeros((len(results), len(drugs)), np.int8)
    matrix[exposed["index"], drug_index] = 1
    return results, pd.DataFrame(matrix, columns=drugs)


if __name__ == "__main__":
    timers = {"product": time_product, "pyfixest": time_pyfixest, "dense_lasso": time_dense_lasso}
    print(json.dumps(timers[sys.argv[1]](Path(sys.argv[2]))))
