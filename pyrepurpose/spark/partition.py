"""The work of one Spark task: `load ehr` and the model's views, in a private DuckDB file."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from pyrepurpose.analysis.drug_effects.batch import PatientBatch
from pyrepurpose.analysis.drug_effects.batch_tables import (
    plan_batches,
    read_batch,
    read_cohort_counts,
)
from pyrepurpose.analysis.drug_effects.design_spec import CohortCounts, DesignSpec
from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.core.logging import suppress_logging
from pyrepurpose.ingest.ehr.load import load_records
from pyrepurpose.warehouse.connection import open_for_write
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import Connection, fetch_rows

_TASK_LIMITS = ResourceLimits(thread_count=1)  # Spark runs one task per core
_ATTRITION_QUERY = "SELECT step, outcome, reason, n_rows FROM meta.attrition"
_UNMAPPED_QUERY = "SELECT term_type, term, detail, n_rows FROM meta.unmapped"
_UNITLESS_QUERY = """
    SELECT lab, code, test, factor IS NOT NULL AS is_kept, n_rows
    FROM ehr.lab_mapping WHERE unit IS NULL"""


@dataclass(frozen=True)
class PartitionSummary:
    """All that the driver receives from a load. It is additive over partitions.

    Attributes:
        counts: Determine the design.
        attrition: Row counts by step, outcome and reason.
        unmapped: Row counts by term type, term and detail.
        unitless: Counts of results without a unit, by lab, code, test and whether they were kept.
        errors: Counts of rejected partitions, by error message.
    """

    counts: CohortCounts = field(default_factory=CohortCounts)
    attrition: Counter[tuple[str, str, str | None]] = field(default_factory=Counter)
    unmapped: Counter[tuple[str, str, str | None]] = field(default_factory=Counter)
    unitless: Counter[tuple[str, str | None, str | None, bool]] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)


def load_partition(
    template: bytes, record_format: str, files: Iterable[tuple[str, bytes]]
) -> tuple[PartitionSummary, bytes]:
    """Load one partition's records.

    Args:
        template: A database file with the terms and settings.
        record_format: The format's name, as in `load ehr --format`.
        files: Pairs of a table name and a Parquet file's content.

    Returns:
        The summary, and the loaded database file, which is empty if the load was rejected.
    """
    with _write_temp_database(template) as path:
        directory = path.with_name("records")
        for index, (table, content) in enumerate(files):
            (directory / table).mkdir(parents=True, exist_ok=True)
            (directory / table / f"{index}.parquet").write_bytes(content)
        try:
            with open_for_write(path, _TASK_LIMITS) as connection:
                load_records(Load(connection, "ehr", limits=_TASK_LIMITS), directory, record_format)
                summary = PartitionSummary(
                    counts=read_cohort_counts(connection),
                    attrition=_fetch_counter(connection, _ATTRITION_QUERY),
                    unmapped=_fetch_counter(connection, _UNMAPPED_QUERY),
                    unitless=_fetch_counter(connection, _UNITLESS_QUERY),
                )
        except UserError as error:
            message = str(error).replace(f"{directory}{os.sep}", "")
            message = message.replace(str(directory), "The export")
            return PartitionSummary(errors=Counter([message])), b""
        return summary, path.read_bytes()


def read_partition_batches(database: bytes, spec: DesignSpec) -> Iterator[PatientBatch]:
    """Yield the batches of the file content `database`, which `load_partition` returned."""
    with (
        _write_temp_database(database) as path,
        duckdb.connect(path, config=_TASK_LIMITS.get_duckdb_config()) as connection,
    ):
        for patients in plan_batches(connection):
            yield read_batch(connection, patients, spec)


def _fetch_counter(connection: Connection, query: str) -> Counter:
    """Sum the last column of `query`, keyed by the other columns."""
    counts: Counter[tuple] = Counter()
    for *key, row_count in fetch_rows(connection, query):
        counts[tuple(key)] += row_count
    return counts


@contextmanager
def _write_temp_database(content: bytes) -> Iterator[Path]:
    """Yield a file in Spark's local directory, which Spark cleans even if the task is killed."""
    local_directory = os.environ["SPARK_LOCAL_DIRS"].split(",")[0]
    with tempfile.TemporaryDirectory(dir=local_directory) as directory, suppress_logging():
        (path := Path(directory, "partition.duckdb")).write_bytes(content)
        try:
            yield path
        except duckdb.Error as error:  # its message may contain patient data
            raise RuntimeError(f"DuckDB raised {type(error).__name__}") from None
