"""The work of the Spark stages that runs in the driver process."""

import logging
from collections.abc import Sequence
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.spark.session import start_session  # first, for its message if PySpark is missing

# isort: split
from pyrepurpose.analysis.drug_effects.estimate import estimate_effects
from pyrepurpose.spark.records import partition_records
from pyrepurpose.spark.source import compute_fingerprint, find_export
from pyrepurpose.warehouse.connection import create_temp_directory, open_for_write
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import Sql, create_relation, execute, fetch_scalar, has_rows
from pyrepurpose.warehouse.stage import StageContext
from pyrepurpose.warehouse.tables import compute_content_hash, insert_rows

logger = logging.getLogger(__name__)


def store_input_fingerprints(context: StageContext, term_tables: Sequence[str]) -> None:
    """Fill `meta.spark_input` with a row count and hash of each record table and `term_tables`."""
    connection, settings = context.connection, context.settings
    if not settings.spark_records:
        raise UserError("Name the records for Spark: `refresh --engine spark --records DIRECTORY`.")
    temp_directory = create_temp_directory(connection)
    with start_session(settings.spark_master, temp_directory, context.limits) as spark:
        export = find_export(spark, settings.spark_records)
        tables = export.records | export.vocabulary
        rows = [(name, *compute_fingerprint(table)) for name, table in tables.items()]
    for name in term_tables:
        row_count = fetch_scalar(connection, "SELECT count(*) FROM $table", table=Sql(name))
        rows.append((name, row_count, compute_content_hash(connection, name)))
    insert_rows(connection, "meta.spark_input", rows)


def estimate_effects_on_spark(
    context: StageContext, term_tables: Sequence[str], load_kind: str
) -> None:
    """Load the records of the setting `spark_records` on the workers, and fit them there.

    Args:
        context: The warehouse, which receives the results.
        term_tables: The tables to copy to each worker, besides the settings.
        load_kind: The kind under which dropped rows and unknown terms are recorded.
    """
    connection, settings = context.connection, context.settings
    load = Load(connection, load_kind, limits=context.limits)
    load.delete_metadata()
    if has_rows(connection, "ehr.patient") or has_rows(connection, "model.loaded_effect"):
        logger.warning(
            "Drug effects come from Spark. `refresh --engine local` uses the loaded data."
        )
    temp_directory = create_temp_directory(connection)
    template = _build_template(context, (*term_tables, "meta.setting"), temp_directory)
    with start_session(settings.spark_master, temp_directory, context.limits) as spark:
        logger.info("Loading %s on Spark.", settings.spark_records)
        export = find_export(spark, settings.spark_records)
        records = partition_records(spark, export, template, settings.spark_partition_rows, load)
        estimate_effects(context, records)


def _build_template(context: StageContext, tables: Sequence[str], directory: Path) -> bytes:
    """Return the file content of a new warehouse with copies of `tables`."""
    path = directory / "template.duckdb"
    with open_for_write(path, context.limits) as template:
        for table in map(Sql, tables):
            rows = create_relation(context.connection, "FROM $table", table=table).to_arrow_table()
            template.register("copied_rows", rows)
            execute(
                template, "DELETE FROM $table; INSERT INTO $table FROM copied_rows", table=table
            )
    return path.read_bytes()
