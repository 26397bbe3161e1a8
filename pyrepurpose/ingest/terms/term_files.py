"""Read a file of terms: answers to `status --export`, diseases, or rows of a vocabulary table."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pyrepurpose.core.errors import UserError, find_nearest_names
from pyrepurpose.ingest.terms.diseases import DISEASE_COLUMNS, parse_disease_rows
from pyrepurpose.ingest.terms.tables import (
    ANSWERS_KIND,
    DISEASES_KIND,
    TABLES_BY_KIND,
    UserTerm,
    VocabularySchema,
)
from pyrepurpose.ingest.terms.unknown_terms import ANSWER_COLUMNS, decode_cell
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.layout import detect_layout
from pyrepurpose.readers.table import Table, read_table
from pyrepurpose.readers.text import DEFAULT_ENCODING
from pyrepurpose.terminology.diseases import fetch_disease_keys
from pyrepurpose.terminology.drug_lexicon import normalize_unknown_name
from pyrepurpose.terminology.labs import EXCLUDED_LAB, LOINC, Conversion, LabResolver
from pyrepurpose.warehouse.sql import Connection, fetch_column

_KEY_COLUMNS = {"lab", "drug", "word", "role", "system", "ingredient", "drug_class", "disease"}
_BOOLEAN_ALIASES = {"yes": "true", "y": "true", "no": "false", "n": "false"}
# A column `disease` alone does not identify a file of disease terms.
_DISEASE_SIGNATURE = [ColumnSpec("disease"), ColumnSpec("name", ("synonym", "mesh_id"))]
_EMPTY_FILE_ADVICE = "Fill it in, or use `unload terms` to remove terms"
_EMPTY_FILE_MESSAGES = {
    ANSWERS_KIND: f"nothing in its column maps_to. {_EMPTY_FILE_ADVICE}",
    DISEASES_KIND: "no rows. Add rows under the header disease,name,mesh_id",
}
_NO_ROWS_MESSAGE = f"no rows. {_EMPTY_FILE_ADVICE}"


@dataclass(frozen=True)
class TermFile:
    """A file's terms, the count of rows that gave them, and the count of others by reason."""

    terms: list[UserTerm]
    kept_count: int
    dropped: Counter[str]


def detect_load_kind(connection: Connection, path: Path, encoding: str = DEFAULT_ENCODING) -> str:
    """Return the load kind that matches the most columns in the header of `path`."""
    candidates = {kind: _get_columns(connection, kind) for kind in (*TABLES_BY_KIND, ANSWERS_KIND)}
    candidates[DISEASES_KIND] = _DISEASE_SIGNATURE
    match_counts = {}
    for kind, columns in candidates.items():
        positions = detect_layout(path, columns, encoding=encoding).positions
        if all(column.name in positions for column in columns if column.required):
            match_counts[kind] = len(positions)
    best_count = max(match_counts.values(), default=0)
    best_kinds = [kind for kind, count in match_counts.items() if count == best_count]
    if len(best_kinds) == 1 and best_count > 1:
        return best_kinds[0]
    titles = TABLES_BY_KIND | {ANSWERS_KIND: "answers", DISEASES_KIND: "diseases"}
    headers = "".join(
        f"\n  {titles[kind]}: {','.join(column.name for column in columns)}"
        for kind, columns in candidates.items()
    )
    raise UserError(
        f"{path}: its header does not identify one kind of terms. Use the file from "
        f"`status --export`, or one of these headers, with --table if it is ambiguous:{headers}"
    )


def read_term_file(
    connection: Connection, path: Path, kind: str, encoding: str = DEFAULT_ENCODING
) -> TermFile:
    """Read the terms of the load kind `kind` from `path`. Raise `UserError` if it has none."""
    file = read_table(path, _get_columns(connection, kind), encoding=encoding)
    if kind == ANSWERS_KIND:
        terms = list(_parse_answers(connection, file))
    elif kind == DISEASES_KIND:
        terms = list(parse_disease_rows(connection, file))
    else:
        terms = list(_parse_table_rows(connection, file, TABLES_BY_KIND[kind]))
    if not terms:
        raise UserError(f"{path} has {_EMPTY_FILE_MESSAGES.get(kind, _NO_ROWS_MESSAGE)}.")
    kept_count = len(terms) if kind == ANSWERS_KIND else len(file)
    dropped = Counter(file.skipped) + Counter({"not answered": len(file) - kept_count})
    return TermFile(terms, kept_count, dropped)


def _get_columns(connection: Connection, kind: str) -> list[ColumnSpec]:
    if kind not in TABLES_BY_KIND:
        return DISEASE_COLUMNS if kind == DISEASES_KIND else ANSWER_COLUMNS
    schema = VocabularySchema.from_table(connection, TABLES_BY_KIND[kind])
    return [
        ColumnSpec(name, required=name in schema.required_columns) for name in schema.column_types
    ]


def _parse_answers(connection: Connection, file: Table) -> Iterator[UserTerm]:
    labs = LabResolver.from_database(connection)
    columns = (
        map(decode_cell, file.get_texts(name)) for name in ("type", "term", "detail", "maps_to")
    )
    factors = file.parse_numbers("maps_to", strict=False)
    for row, (term_type, term, detail, answer) in enumerate(zip(*columns, strict=True)):
        location, term_type = file.get_location(row), (term_type or "").lower()
        if not answer:
            continue
        if not term or term_type not in ("test", "unit", "drug"):
            raise UserError(f"{location}: an answer needs a term and a type: test, unit or drug.")
        if term_type == "drug":
            table = "vocab.drug_synonym"
            cells = {"name": normalize_unknown_name(term), "drug": answer}
        elif term_type == "test":
            is_excluded = answer.lower() == EXCLUDED_LAB
            lab = EXCLUDED_LAB if is_excluded else _require_lab(connection, labs, answer, location)
            table, cells = "vocab.lab_code", {"system": "name", "code": term, "lab": lab}
        else:
            lab = _require_lab(connection, labs, detail or "", location)
            factor, shift = labs.get_conversion(lab, answer) or Conversion(factors[row])
            if not 0 < factor < math.inf:
                raise UserError(
                    f"{location}: '{answer}' is not a known unit of {lab}. Give its standard unit, "
                    "or the factor that converts results to that unit."
                )
            table = "vocab.lab_unit"
            cells = {"lab": lab, "unit": term, "factor": str(factor), "shift": str(shift)}
        yield UserTerm(table, cells, location, [term_type, term, detail, answer])


def _parse_table_rows(connection: Connection, file: Table, table: str) -> Iterator[UserTerm]:
    labs = LabResolver.from_database(connection)
    schema = VocabularySchema.from_table(connection, table)
    columns = {
        name: _read_column(file, name, column_type)
        for name, column_type in schema.column_types.items()
    }
    disease_keys = fetch_disease_keys(connection, filter(None, columns.get("disease", [])))
    for row in range(len(file)):
        location = file.get_location(row)
        cells = {name: cell for name, column in columns.items() if (cell := column[row])}
        if missing_columns := [name for name in schema.required_columns if name not in cells]:
            raise UserError(f"{location}: {missing_columns[0]} is empty. Fill it in.")
        if table == "vocab.lab" and cells["lab"] == EXCLUDED_LAB:
            raise UserError(f"{location}: '{EXCLUDED_LAB}' means no test. Choose another key.")
        if table == "vocab.lab_code":
            cells.setdefault("system", "loinc" if LOINC.fullmatch(cells["code"]) else "name")
        is_excluded = (table, cells.get("lab")) == ("vocab.lab_code", EXCLUDED_LAB)
        if "lab" in cells and table != "vocab.lab" and not is_excluded:
            cells["lab"] = _require_lab(connection, labs, cells["lab"], location)
        if "disease" in cells:
            cells["disease"] = disease_keys.get(cells["disease"], cells["disease"])
        if "variable" in cells:
            cells["variable"] = cells["variable"].upper()
        if table == "vocab.drug_synonym":
            cells["name"] = normalize_unknown_name(cells["name"])
        yield UserTerm(table, cells, location)


def _read_column(file: Table, name: str, column_type: str) -> list[str | None]:
    """Return the column `name` as text that DuckDB can cast to `column_type`."""
    if column_type == "DOUBLE":
        return [None if math.isnan(number) else str(number) for number in file.parse_numbers(name)]
    cells = file.get_texts(name)
    if column_type == "BOOLEAN":
        return [cell and _BOOLEAN_ALIASES.get(cell.lower(), cell) for cell in cells]
    if name in _KEY_COLUMNS:
        return [cell and normalize_unknown_name(cell) for cell in cells]
    return list(cells)


def _require_lab(connection: Connection, labs: LabResolver, name: str, location: str) -> str:
    """Return the key of the test `name`, or raise `UserError` with the nearest keys."""
    if lab := labs.find_key(name):
        return lab
    keys = fetch_column(connection, "SELECT lab FROM vocab.lab")
    nearest_keys = ", ".join(find_nearest_names(name.lower(), keys, 4)) or "none"
    raise UserError(
        f"{location}: '{name}' is not a test of vocab.lab. Nearest: {nearest_keys}. To add a test, "
        "first give `load terms` a file of lab,name,unit."
    )
