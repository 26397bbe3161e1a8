"""Write the validated rows to the `ehr` tables, sorted by patient."""

import json
import logging
import math

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.progress import show_progress_bar
from pyrepurpose.readers.views import ViewBuilder
from pyrepurpose.warehouse.loads import DEFAULT_NAME, Load
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    bind_parameters,
    execute,
    fetch_column,
    fetch_scalar,
    read_sql_script,
    run_script,
)

logger = logging.getLogger(__name__)

_ROWS_PER_SORT = 3 * 10**6
_MAX_RANGE_COUNT = 20  # each range scans all rows
_SERIES_KEY_LIMIT = 2**32  # see select_results.sql


def find_stored_steps(load: Load) -> set[str]:
    """Return the attrition steps for which the stored export `load.name` has data."""
    query = read_sql_script("ehr/storage/find_stored_steps")
    return set(fetch_column(load.connection, query, source=load.name))


def delete_export_metadata(load: Load) -> None:
    """Delete the description and the test mapping of the stored export `load.name`."""
    statement = "DELETE FROM $table WHERE source = $source"
    for table in ("ehr.export", "ehr.lab_mapping"):
        execute(load.connection, statement, table=Sql(table), source=load.name)


def store_records(load: Load, view_builder: ViewBuilder) -> None:
    """Rewrite the record tables from the kept rows of `load` and the rows of the other exports."""
    connection = load.connection
    key_count = _assign_keys(load)
    labs = fetch_column(connection, "SELECT lab FROM indexed_lab ORDER BY lab_index")
    drugs = fetch_column(connection, "SELECT drug FROM indexed_drug ORDER BY drug_index")
    if key_count * len(labs) >= _SERIES_KEY_LIMIT:
        raise UserError(
            "The patient count times the count of known tests exceeds the limit of 4 billion. "
            "Load fewer patients."
        )
    _materialize_kept_rows(view_builder, "results", lab_count=len(labs))
    _materialize_kept_rows(view_builder, "prescriptions")
    run_script(connection, "ehr/storage/replace_patients", lab_count=len(labs))
    _insert_in_ranges(connection, "results", key_count, labs=labs, lab_count=len(labs))
    _insert_in_ranges(connection, "prescriptions", key_count, drugs_json=json.dumps(drugs))


def _assign_keys(load: Load) -> int:
    """Assign the patient keys, which start at 1, and return their exclusive upper bound."""
    connection = load.connection
    id_prefix = "" if load.name == DEFAULT_NAME else f"{load.name}:"
    run_script(connection, "ehr/storage/assign_keys", source=load.name, id_prefix=id_prefix)
    if fetch_scalar(connection, "SELECT count(*) > count(DISTINCT patient_id) FROM keyed_patient"):
        raise UserError(
            "With --name as their prefix, some patient ids equal those of another loaded export. "
            "Choose another --name."
        )
    return fetch_scalar(connection, "SELECT count(*) + 1 FROM keyed_patient")


def _materialize_kept_rows(
    view_builder: ViewBuilder, record_type: str, **parameters: object
) -> None:
    """Create `kept_<record_type>` over a temporary file, so that its source can be truncated."""
    query = bind_parameters(read_sql_script(f"ehr/storage/select_{record_type}"), **parameters)
    relation = view_builder.materialize(query, f"Converting {record_type}", repetitive=False)
    execute(
        view_builder.connection,
        "CREATE TEMP VIEW $view AS FROM $relation",
        view=Sql(f"kept_{record_type}"),
        relation=relation,
    )


def _insert_in_ranges(
    connection: Connection, record_type: str, key_count: int, **parameters: object
) -> None:
    """Insert by ranges of patient keys: in-memory sorts are faster than one sort that spills."""
    view = Sql(f"kept_{record_type}")
    row_count = fetch_scalar(connection, "SELECT count(*) FROM $view", view=view)
    range_size = math.ceil(key_count / min(row_count // _ROWS_PER_SORT + 1, _MAX_RANGE_COUNT))
    if range_size < key_count:
        logger.info(f"Storing {record_type}...")
    script = read_sql_script(f"ehr/storage/insert_{record_type}")
    with show_progress_bar(f"Storing {record_type}", key_count) as advance:
        for start_key in range(0, key_count, range_size):
            stop_key = min(start_key + range_size, key_count)
            execute(connection, script, start_key=start_key, stop_key=stop_key, **parameters)
            advance(range_size)
