"""Read the tests' metadata, and write the fits to their tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from pyrepurpose.analysis.drug_effects.clustered_errors import DrugEffectEstimates
from pyrepurpose.analysis.drug_effects.design_spec import CohortCounts, DesignSpec
from pyrepurpose.analysis.drug_effects.diagnostics import NOT_EVALUATED, SEPARABLE, DiagnosticResult
from pyrepurpose.analysis.drug_effects.fit import LabFit, stack_field
from pyrepurpose.analysis.drug_effects.signs import DrugEffectSigns
from pyrepurpose.core.estimates import TOO_FEW
from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray
from pyrepurpose.warehouse.sql import Connection, fetch_column, fetch_rows, run_script
from pyrepurpose.warehouse.tables import insert_columns, insert_rows


def read_paper_labs(connection: Connection) -> set[str]:
    """Return the tests that the published method uses."""
    return set(fetch_column(connection, "SELECT lab FROM vocab.lab WHERE in_paper"))


def read_typical_sd(connection: Connection, labs: Sequence[str]) -> FloatArray:
    """Return the typical standard deviation of each of `labs`; NaN where it has none."""
    sd_by_lab = dict(fetch_rows(connection, "SELECT lab, typical_sd FROM vocab.lab"))
    return np.array([sd_by_lab.get(lab) for lab in labs], dtype=float)


@dataclass(frozen=True)
class DrugEffectWriter:
    """Appends results whose sequences follow `spec.labs`, and whose arrays follow `spec.drugs`."""

    connection: Connection
    spec: DesignSpec

    def write_drug_use(self, counts: CohortCounts) -> None:
        """Fill `results.drug_use` for every prescribed drug, including those not in the design."""
        drugs = sorted(counts.patients)
        columns = {
            "drug": drugs,
            "n_prescriptions": [counts.prescriptions[drug] for drug in drugs],
            "n_patients": [counts.patients[drug] for drug in drugs],
        }
        insert_columns(self.connection, "results.drug_use", columns)

    def write_paper_effects(
        self, fits: Sequence[LabFit], lasso_drugs: IntArray, max_p_value: float
    ) -> None:
        """Fill `paper.drug_effect`. The sign is 0 unless the p-value is below `max_p_value`."""
        effect, p_value, penalty = np.full((3, len(fits), len(self.spec.drugs)), np.nan)
        for lab, fit in enumerate(fits):
            if fit.lasso:
                effect[lab, lasso_drugs] = fit.lasso.effect + 0.0  # no negative zero
                p_value[lab, lasso_drugs] = fit.lasso.p_value
                penalty[lab, lasso_drugs] = fit.lasso.penalty
        sign = np.where(p_value < max_p_value, np.sign(effect), 0)
        columns = {"sign": sign, "effect": effect, "p_value": p_value, "penalty": penalty}
        self._insert_cells("paper.drug_effect", ~np.isnan(penalty), columns)

    def write_default_effects(self, fits: Sequence[LabFit], signs: DrugEffectSigns) -> None:
        """Fill `results.drug_effect`, with rows for every drug in `results.drug_use`."""
        columns = _stack_estimate_columns([fit.estimates for fit in fits]) | {
            "sign": signs.sign,
            "q_value": signs.q_value,
            "status": signs.status,
            "baseline": np.where(stack_field(fits, "is_rebased"), "after stopping", "off drug"),
        }
        self._insert_cells("results.drug_effect", np.ones(signs.sign.shape, bool), columns)
        run_script(self.connection, "drug_effects/complete_effects")

    def write_lab_fits(self, estimates: Sequence[DrugEffectEstimates]) -> None:
        """Fill `results.lab_fit`."""
        lag_days = self.spec.lag_days
        rows = (
            (lab, fit.residual_sd, lag_days[lab], fit.fitted_result_count, fit.fitted_patient_count)
            for lab, fit in zip(self.spec.labs, estimates, strict=True)
        )
        insert_rows(self.connection, "results.lab_fit", rows)

    def write_event_studies(self, fits: Sequence[LabFit], signs: DrugEffectSigns) -> None:
        """Fill `results.drug_effect_course` for the pairs with enough patients."""
        by_lab, windows = [fit.window_levels for fit in fits], self.spec.windows
        level, margin = stack_field(by_lab, "level"), stack_field(by_lab, "margin")
        columns = {
            "level": level,
            "n_patients": stack_field(by_lab, "patient_count"),
            "ci_low": level - margin,
            "ci_high": level + margin,
            "period": windows.period,
            "after_day": windows.after_day,
            "through_day": np.where(np.isinf(windows.through_day), np.nan, windows.through_day),
        }
        mask = (signs.status != TOO_FEW)[:, :, None] & ~np.isnan(level)
        self._insert_cells("results.drug_effect_course", mask, columns)

    def write_diagnostics(
        self, diagnostics: Mapping[str, DiagnosticResult], signs: DrugEffectSigns
    ) -> None:
        """Fill `results.drug_effect_diagnostic`. Only `SEPARABLE` applies without significance."""
        for name, result in diagnostics.items():
            is_applicable = signs.is_significant | (name == SEPARABLE)
            is_evaluated = is_applicable & (result.outcome != NOT_EVALUATED)
            columns = {
                "diagnostic": np.array(name),
                "outcome": np.where(is_evaluated, result.outcome, NOT_EVALUATED),
                "value": np.where(is_evaluated, result.value, np.nan),
                "detail": np.where(is_evaluated, np.asarray(result.detail), np.array(None)),
            }
            self._insert_cells("results.drug_effect_diagnostic", signs.status != TOO_FEW, columns)

    def write_sensitivity(
        self, estimates: Sequence[DrugEffectEstimates], min_patient_count: int
    ) -> None:
        """Fill `results.drug_effect_sensitivity` for pairs with `min_patient_count` patients."""
        columns = _stack_estimate_columns(estimates)
        mask = columns["n_patients"] >= min_patient_count
        self._insert_cells("results.drug_effect_sensitivity", mask, columns)

    def _insert_cells(self, table: str, mask: BoolArray, columns: Mapping[str, np.ndarray]) -> None:
        """Append a row per true cell of `mask`, (labs, drugs, ...). `columns` broadcast to it."""
        lab, drug, *_ = np.nonzero(mask)
        keys = {
            "lab": pa.array(self.spec.labs).take(lab),
            "drug": pa.array(self.spec.drugs).take(drug),
        }
        values = {name: np.broadcast_to(array, mask.shape)[mask] for name, array in columns.items()}
        if len(lab):
            insert_columns(self.connection, table, keys | values)


def _stack_estimate_columns(estimates: Sequence[DrugEffectEstimates]) -> dict[str, np.ndarray]:
    names = ("effect", "std_error", "ci_low", "ci_high", "p_value")
    columns = {name: stack_field(estimates, name) for name in names}
    return columns | {"n_patients": stack_field(estimates, "patient_count")}
