"""Load one export: stage it, map its terms, validate its rows, check the outcome and store it."""

import logging
from collections import Counter
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.ehr import checks
from pyrepurpose.ingest.ehr.export import Export
from pyrepurpose.ingest.ehr.formats import ADAPTERS, detect_format
from pyrepurpose.ingest.ehr.formats.adapter import FormatAdapter
from pyrepurpose.ingest.ehr.options import RecordOptions
from pyrepurpose.ingest.ehr.overlap import delete_declarations, validate_overlap
from pyrepurpose.ingest.ehr.reporting import report_default_lengths, warn_about_limitations
from pyrepurpose.ingest.ehr.staging import Staging
from pyrepurpose.ingest.ehr.storage import delete_export_metadata, find_stored_steps, store_records
from pyrepurpose.ingest.ehr.validation import EVENT_STEPS, validate_rows
from pyrepurpose.readers.views import ViewBuilder
from pyrepurpose.warehouse.connection import create_temp_directory
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import Connection
from pyrepurpose.warehouse.tables import insert_rows

logger = logging.getLogger(__name__)


def load_records(
    load: Load, path: Path, record_format: str | None = None, options: RecordOptions | None = None
) -> None:
    """Replace the export named `load.name`.

    Args:
        load: The open load. Temporary objects remain, so its connection can load only once.
        path: The export's directory or file.
        record_format: A key of `ADAPTERS`, or None to detect the format.
        options: How to read and validate the export.
    """
    connection, options = load.connection, options or RecordOptions()
    export = Export(connection, path)
    record_format = record_format or detect_format(export)
    staging = _stage_export(connection, export, ADAPTERS[record_format], options)
    replaced_steps = find_stored_steps(load)
    delete_export_metadata(load)
    with load.record_files_in_background(staging.files):
        outcomes = validate_rows(load, options.conventions)
        checks.validate_id_precision(connection)
        if not options.partial:
            checks.validate_replaced_tables(staging, replaced_steps)
            checks.validate_id_consistency(connection)
            checks.validate_parse_rates(staging)
            checks.validate_kept_counts(load, staging, outcomes, replaced_steps)
        store_records(load, staging.view_builder)
        validate_overlap(load, different_patients=options.different_patients)
    insert_rows(connection, "ehr.export", [(load.name, record_format, path.resolve())])
    logger.info(f"Read {path} as {record_format}.")
    for step, counts in outcomes.items():
        if step in staging.steps:
            dropped = Counter({reason: count for reason, count in counts.items() if reason})
            load.record_attrition(step, counts[None], dropped + staging.skipped_counts[step])
    report_default_lengths(connection)
    warn_about_limitations(connection, outcomes)


def unload_records(load: Load) -> None:
    """Remove the export named `load.name`.

    It is replaced by an empty export, so the others get the keys that they would have without it.
    """
    connection, options = load.connection, RecordOptions()
    empty_export = Export(connection, create_temp_directory(connection))
    staging = Staging(empty_export, ViewBuilder(connection, options.conventions), options)
    ADAPTERS["csv"].stage_tables(staging)
    delete_export_metadata(load)
    validate_rows(load, options.conventions)
    store_records(load, staging.view_builder)
    delete_declarations(load)
    logger.info(f"Removed the records named '{load.name}'.")


def _stage_export(
    connection: Connection, export: Export, adapter: FormatAdapter, options: RecordOptions
) -> Staging:
    staging = Staging(export, ViewBuilder(connection, options.conventions), options)
    adapter.stage_tables(staging)
    if staging.steps.isdisjoint(EVENT_STEPS):
        raise UserError(
            f"{export.path} has neither results nor prescriptions in the {adapter.name} format, "
            f"which expects {adapter.expected_input}. Check the path and --format."
        )
    staging.validate_coverage()
    return staging
