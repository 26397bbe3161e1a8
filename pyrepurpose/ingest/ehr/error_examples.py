"""Format examples of invalid cells and unknown terms for errors, without any patient data."""

import re
from collections.abc import Sequence

from pyrepurpose.core.privacy import MIN_CELL_SIZE, mask_cell
from pyrepurpose.ingest.ehr.staging import Staging
from pyrepurpose.readers.layout import TableLayout
from pyrepurpose.readers.table_scanner import iter_rows
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    bind_parameters,
    fetch_column,
    fetch_rows,
    fetch_scalar,
    read_sql_script,
)

_VALUE_ERROR = "the value cannot be read"
_DATE_ERROR = "the date cannot be read"
_END_ERROR = "the end cannot be read"
PARSE_ERRORS = (_VALUE_ERROR, _DATE_ERROR, _END_ERROR)

# For each step: its validated view, and the column that holds the cell of each parse error.
_UNPARSED_COLUMNS = {
    "labs": ("validated_lab", {_VALUE_ERROR: "value_text", _DATE_ERROR: "time_text"}),
    "prescriptions": ("validated_prescription", {_DATE_ERROR: "time_text", _END_ERROR: "end_text"}),
}
_EXAMPLE_COUNT = 3
_MAX_SEARCHED_FILES = 3
_MAX_SEARCHED_LINES = 300_000
_MAX_TERM_LENGTH = 40
_TEST_CODE = re.compile(r"\d{2,6}-\d|(mimic|omop):\d+")
_UNKNOWN_TERMS_QUERY = """
    SELECT term_type, term FROM meta.unmapped
    WHERE kind = 'ehr' AND name = $name AND term_type <> 'drug'
    ORDER BY n_rows DESC, term LIMIT 5"""
_PATIENT_COUNT_QUERY = (
    "SELECT count(DISTINCT patient_id) FROM staged_lab WHERE $term IN (code, test, unit)"
)


def format_unparsed_cells(staging: Staging, step: str, lab: str | None = None) -> str:
    """Return a line for each of the most frequent unparsed cells of `step`, or of its `lab`."""
    view, text_columns = _UNPARSED_COLUMNS[step]
    return "".join(
        f"\n  {_locate_cell(staging.layouts[step], cell)}"
        f"{_format_cell(staging.connection, cell)}: {drop_reason}"
        for drop_reason, text_column in text_columns.items()
        for cell in fetch_column(
            staging.connection,
            read_sql_script("ehr/validation/find_unparsed_cells"),
            validated_view=Sql(view),
            text_column=Sql(text_column),
            condition=bind_parameters("lab = $lab", lab=lab) if lab else True,
            drop_reason=drop_reason,
            cell_count=_EXAMPLE_COUNT,
        )
    )


def format_unknown_terms(load: Load) -> str:
    """Return a line with the most frequent unknown tests and units of `load`, if it has any."""
    descriptions = [
        f"{term_type} {_format_term(load.connection, term)}"
        for term_type, term in fetch_rows(load.connection, _UNKNOWN_TERMS_QUERY, name=load.name)
    ]
    if not descriptions:
        return ""
    return (
        f"\nNot recognised: {', '.join(descriptions)}. To map them, load with --partial, fill in "
        "the file from `status --export terms.csv`, pass it to `load terms` and load again."
    )


def _format_cell(connection: Connection, cell: str) -> str:
    """Return the masked form of `cell`, which may hold patient data."""
    if fetch_scalar(connection, read_sql_script("ehr/validation/contains_patient_id"), cell=cell):
        return "(a patient's id, so check the columns)"
    return f"a cell of the shape '{mask_cell(cell)}'"


def _format_term(connection: Connection, term: str) -> str:
    """Return a test or unit, masked unless it is a code or `MIN_CELL_SIZE` patients have it."""
    patient_count = fetch_scalar(connection, _PATIENT_COUNT_QUERY, term=term)
    if patient_count >= MIN_CELL_SIZE or _TEST_CODE.fullmatch(term):
        return f"'{term[:_MAX_TERM_LENGTH]}'"
    return f"of the shape '{mask_cell(term)}'"


def _locate_cell(layouts: Sequence[TableLayout], cell: str) -> str:
    """Return the file and line of the first `cell` as a prefix, or "" beyond the search limit."""
    for layout in layouts[:_MAX_SEARCHED_FILES]:
        for line_number, cells in iter_rows(layout):
            if cell in cells:
                return f"{layout.location}, line {line_number}: "
            if line_number > _MAX_SEARCHED_LINES:
                break
    return ""
