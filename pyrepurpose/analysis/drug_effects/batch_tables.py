"""Read a warehouse's health records as cohort counts and batches of patients."""

from dataclasses import asdict, dataclass

import duckdb
import pyarrow as pa

from pyrepurpose.analysis.drug_effects.batch import PatientBatch, build_batch
from pyrepurpose.analysis.drug_effects.design_spec import CohortCounts, DesignSpec
from pyrepurpose.warehouse.definitions import get_upstream_views
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    create_relation,
    execute,
    fetch_rows,
    read_sql_script,
    run_script,
)

RESULTS_PER_BATCH = 3_000_000


@dataclass(frozen=True)
class PatientRange:
    """The patients of one batch: those of `fold` with keys in [`first_key`, `last_key`]."""

    fold: int
    first_key: int
    last_key: int


def read_cohort_counts(connection: Connection) -> CohortCounts:
    """Return the counts by drug, and by test and month."""
    counts = CohortCounts()
    for drug, *drug_counts in fetch_rows(connection, "FROM model.drug_count"):
        counts.prescriptions[drug], counts.patients[drug], counts.tested_patients[drug] = (
            drug_counts
        )
    for lab, month, result_count in fetch_rows(connection, "FROM model.result_count"):
        counts.results[lab, month] = result_count
    return counts


def plan_batches(connection: Connection) -> list[PatientRange]:
    """Partition the patients with results into ranges of about `RESULTS_PER_BATCH` results."""
    ranges = run_script(connection, "drug_effects/plan_batches", batch_size=RESULTS_PER_BATCH)
    return [PatientRange(*row) for row in ranges.fetchall()]


def read_batch(connection: Connection, patients: PatientRange, spec: DesignSpec) -> PatientBatch:
    """Copy `patients` into a single-threaded in-memory database, and evaluate the views there.

    That bounds the memory, and makes floating-point sums independent of the thread count.
    """

    def export_rows(name: str, **parameters: object) -> pa.Table:
        query = read_sql_script(f"drug_effects/export_{name}")
        return create_relation(connection, query, **asdict(patients), **parameters).to_arrow_table()

    tables = {
        "ehr.lab_result": export_rows("results", labs=spec.labs),
        "ehr.prescription": export_rows("prescriptions", drugs=spec.drugs),
        "ehr.patient": export_rows("patients"),
        "meta.setting": create_relation(connection, "FROM meta.setting").to_arrow_table(),
    }
    with duckdb.connect(config={"threads": 1, "temp_directory": ""}) as batch_connection:
        _create_views(batch_connection, tables)
        draws, results, timing = (
            run_script(batch_connection, f"drug_effects/read_{name}").fetchnumpy()
            for name in ("draws", "results", "timing")
        )
    return build_batch(patients.fold, spec, draws, results, timing)


def _create_views(connection: Connection, tables: dict[str, pa.Table]) -> None:
    """Define the model's views over `tables`, which are keyed by their names in the warehouse."""
    execute(connection, "CREATE SCHEMA ehr; CREATE SCHEMA meta; CREATE SCHEMA model")
    for name, table in tables.items():
        connection.register(alias := name.replace(".", "_"), table)
        execute(connection, "CREATE VIEW $name AS FROM $alias", name=Sql(name), alias=Sql(alias))
    for view in get_upstream_views("model.demeaned_result", "model.draw_timing"):
        execute(connection, view.sql)
    run_script(connection, "drug_effects/number_draws")
