"""Erase what a replaced or unloaded export of health records leaves outside the `ehr` tables."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from pyrepurpose.pipeline.registry import STAGES
from pyrepurpose.warehouse.compaction import request_compaction
from pyrepurpose.warehouse.loads import Load, LoadSummary
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    execute,
    fetch_column,
    fetch_rows,
    fetch_scalar,
    has_rows,
    run_script,
)

_DRUG_KEY_COLUMNS_QUERY = """
    SELECT schema_name || '.' || table_name, column_name FROM duckdb_columns()
    WHERE database_name = current_database() AND column_name IN ('drug', 'name', 'neighbour')"""


@contextmanager
def purge_replaced_records(load: Load, previous: LoadSummary | None) -> Iterator[None]:
    """Wrap the load or unload of an export. `previous` describes the export that it removes.

    Results keep their rows, except those keyed by drug text that only that export had.
    """
    connection = load.connection
    if previous:
        run_script(connection, "pipeline/purge_before_load", source=load.name)
    yield
    run_script(connection, "pipeline/record_source_names", source=load.name)
    if previous:
        run_script(connection, "pipeline/purge_after_load")
        if has_rows(connection, "orphan_drug"):
            _delete_orphan_results(connection)
        _redact_file_names(connection, previous)
        request_compaction(connection)


def _delete_orphan_results(connection: Connection) -> None:
    result_tables = {"meta.last_ranking", *(table for stage in STAGES for table in stage.outputs)}
    for table, column in fetch_rows(connection, _DRUG_KEY_COLUMNS_QUERY):
        if table in result_tables:
            statement = "DELETE FROM $table WHERE $column IN (FROM orphan_drug)"
            execute(connection, statement, table=Sql(table), column=Sql(column))


def _redact_file_names(connection: Connection, previous: LoadSummary) -> None:
    """Keep the hashes of removed files in `meta.run`, but not their names, which can hold ids."""
    loaded_paths = set(fetch_column(connection, "SELECT path FROM meta.input_file"))
    replacements = {
        path: f"{previous.directory}/(removed file {number})"
        for number, path in enumerate(sorted(set(previous.paths) - loaded_paths), 1)
    }
    if not replacements:
        return
    for run_id in fetch_column(connection, "SELECT run_id FROM meta.run"):
        query = "SELECT input_hashes FROM meta.run WHERE run_id = $run_id"
        hashes = json.loads(fetch_scalar(connection, query, run_id=run_id))
        if hashes.keys() & replacements.keys():
            # The hash keeps a key distinct from those of earlier redactions.
            redacted = {
                f"{replacements[path]} {digest[:8]}" if path in replacements else path: digest
                for path, digest in hashes.items()
            }
            statement = "UPDATE meta.run SET input_hashes = $hashes WHERE run_id = $run_id"
            execute(connection, statement, hashes=json.dumps(redacted), run_id=run_id)
