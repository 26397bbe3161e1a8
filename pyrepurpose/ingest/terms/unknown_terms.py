"""The file of `status --export`: unknown terms, with the user's answers in the column `maps_to`."""

import csv
import json
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.formulas import escape_formula, unescape_formula
from pyrepurpose.core.text import escape_control_characters, unescape_control_characters
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.table import read_table
from pyrepurpose.warehouse.loads import DEFAULT_NAME
from pyrepurpose.warehouse.sql import Connection, fetch_column, run_script

ANSWER_COLUMNS = [
    ColumnSpec("type", ("term_type",)),
    ColumnSpec("term"),
    ColumnSpec("maps_to"),
    ColumnSpec("detail", required=False),
]
_HEADER = ["type", "term", "detail", "n_rows", "maps_to"]
_ANSWERS_QUERY = """
    SELECT answer FROM vocab.user_term WHERE answer IS NOT NULL AND name = $name ORDER BY answer"""


def write_unknown_terms(connection: Connection, path: Path) -> int:
    """Write the unknown terms to the CSV file `path`, and return the count of unanswered ones.

    The stored answers of the default load are included, because loading the file replaces them.
    """
    unknown_terms = run_script(connection, "terms/list_unknown_terms").fetchall()
    answers = list(map(json.loads, fetch_column(connection, _ANSWERS_QUERY, name=DEFAULT_NAME)))
    answered_keys = {_get_term_key(*answer[:3]) for answer in answers}
    unanswered_rows = [
        [*row, None] for row in unknown_terms if _get_term_key(*row[:3]) not in answered_keys
    ]
    answered_rows = [[*answer[:3], None, answer[3]] for answer in answers]
    # Excel needs the byte order mark to decode µ.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_HEADER)
        writer.writerows(map(_encode_cell, row) for row in [*unanswered_rows, *answered_rows])
    return len(unanswered_rows)


def is_unanswered_list(path: Path) -> bool:
    """Return whether `path` is a file of `write_unknown_terms` whose `maps_to` is empty."""
    try:
        table = read_table(path, ANSWER_COLUMNS, quiet=True)
    except UserError:
        return False
    return table.header == _HEADER and not any(table.get_texts("maps_to"))


def decode_cell(cell: str | None) -> str | None:
    """Invert the escaping of formulas and control characters in a written cell."""
    return (text := unescape_formula(cell)) and unescape_control_characters(text)


def _encode_cell(cell: object) -> object:
    return escape_formula(escape_control_characters(cell)) if isinstance(cell, str) else cell


def _get_term_key(term_type: str, term: str, detail: str | None) -> tuple[str, str, str | None]:
    return term_type, term, detail if term_type == "unit" else None
