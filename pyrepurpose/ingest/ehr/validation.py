"""Map the staged terms, and give each staged row its drop reason."""

from collections import Counter
from datetime import datetime

from pyrepurpose.ingest.ehr.drug_mapping import map_drugs
from pyrepurpose.ingest.ehr.lab_mapping import map_tests
from pyrepurpose.readers.cell_parsing import ParseOptions
from pyrepurpose.terminology.labs import NO_UNIT
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.query_progress import execute_with_progress
from pyrepurpose.warehouse.sql import (
    Connection,
    fetch_rows,
    fetch_scalar,
    has_rows,
    read_sql_script,
    run_script,
)

# For each attrition step, the row count of each drop reason. The reason None counts the kept rows.
type RowOutcomes = dict[str, Counter[str | None]]

EVENT_STEPS = ("labs", "prescriptions")
_SHIFTED_FUTURE_START = datetime(2300, 1, 1)  # later timestamps are sentinel values
_OUTCOME_QUERIES = {
    "labs": "SELECT drop_reason, sum(row_count) FROM lab_outcome GROUP BY drop_reason",
    "prescriptions": "SELECT drop_reason, row_count FROM prescription_outcome",
    "patients": "SELECT drop_reason, count(*) FROM validated_patient GROUP BY drop_reason",
}
_UNKNOWN_UNITS_QUERY = """
    SELECT coalesce(unit, $no_unit), lab, row_count FROM lab_outcome
    WHERE drop_reason IN ('no unit', 'unknown unit') ORDER BY ALL"""


def validate_rows(load: Load, parse_options: ParseOptions) -> RowOutcomes:
    """Create the `validated_*` relations from an adapter's source views, and count their rows.

    `parse_options` applies to the births and results that are still text.
    """
    connection = load.connection
    run_script(connection, "ehr/create_staging")
    map_tests(load, parse_options)
    map_drugs(load)
    _run_validation(connection, "parse_births", date_order=parse_options.dates)
    _run_validation(connection, "validate_dates", future_start=_find_future_start(connection))
    _run_validation(connection, "validate_results", source=load.name)
    _run_validation(connection, "validate_prescriptions")
    _run_validation(connection, "count_outcomes")
    load.record_unmapped("unit", fetch_rows(connection, _UNKNOWN_UNITS_QUERY, no_unit=NO_UNIT))
    return {
        step: Counter(dict(fetch_rows(connection, query)))
        for step, query in _OUTCOME_QUERIES.items()
    }


def _find_future_start(connection: Connection) -> datetime:
    """Create `first_event`, and return the earliest timestamp to drop as being in the future."""
    # No event follows the load. A margin of two days covers every time zone.
    future_start = fetch_scalar(connection, "SELECT CAST(current_date + 2 AS TIMESTAMP)")
    needs_first_events = has_rows(
        connection, "parsed_birth WHERE has_short_year AND birth_date IS NOT NULL"
    ) or has_rows(connection, "staged_event WHERE event_at >= $start", start=future_start)
    _run_validation(connection, "find_first_events", needs_first_events=needs_first_events)
    query = read_sql_script("ehr/validation/is_date_shifted")
    is_shifted = fetch_scalar(connection, query, future_start=future_start)
    return _SHIFTED_FUTURE_START if is_shifted else future_start


def _run_validation(connection: Connection, name: str, **parameters: object) -> None:
    script = read_sql_script(f"ehr/validation/{name}")
    execute_with_progress(connection, script, "Checking rows", **parameters)
