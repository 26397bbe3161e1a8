"""Read a user's indications: rows of drug, disease, or a labeled matrix of 0 and 1."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import DEFAULT_LIMITS, ResourceLimits
from pyrepurpose.ingest.knowledge.matrix_labels import (
    get_column_labels,
    validate_label_count,
    validate_labels,
)
from pyrepurpose.readers.columns import ColumnSpec, find_columns
from pyrepurpose.readers.layout import detect_layout
from pyrepurpose.readers.overrides import ColumnOverrides
from pyrepurpose.readers.table import Table, read_table
from pyrepurpose.readers.text import DEFAULT_ENCODING
from pyrepurpose.readers.unread import ColumnDetector, UnreadColumn, validate_unread_columns

type LabelPair = tuple[str, str]

_DRUG = ColumnSpec(
    "drug",
    ("drug_name", "drugs", "ingredient", "generic_name", "medication", "compound", "drug_id"),
)
_DISEASE = ColumnSpec(
    "disease",
    ("disease_name", "diseases", "condition", "diagnosis", "disease_id", "mesh_id", "indication"),
)
_STRICT_FLAG = ColumnSpec("indication", required=False)
_RELATION = ColumnSpec(
    "relation",
    (
        *("label", "treats", "known", "indicated", "association", "relationship_name"),
        *("relationship", "rela", "relation_type", "relationship_type", "predicate", "approved"),
        *("is_approved", "is_indicated", "is_treatment", "indication_type", "approval_status"),
        *("status", "value", "y", "category"),
    ),
    required=False,
)
_COLUMNS = (_DRUG, _DISEASE, _RELATION, _STRICT_FLAG)
_FIX = ", or name it with --column COLUMN=HEADING"
_FALSE_VALUES = frozenset({"0", "0.0", "0,0", "-1", "false", "f", "no", "n", "not"})
_TRUE_VALUES = frozenset({"1", "1.0", "1,0", "true", "t", "yes", "y"})
# The relations of PharmacotherapyDB, DrugCentral, MED-RT, repoDB, PrimeKG, Hetionet and Biolink.
_TREATS = re.compile(
    r"dm|sym|indicat(ion|ed)( for)?|off label( use)?|(may )?treats?|treatment|approved|palliates|"
    r"therapeutic|ctd|cpd"
)
_DOES_NOT_TREAT = re.compile(
    r"contra ?indicat\w+( (with|for|in))?|ci( with)?|suspended|terminated|withdrawn|failed|"
    r"(not |non ?|un)(approved|indicated|indication)|does not treat|side effect|adverse \w+|"
    r"causes|induces|may (diagnose|prevent)|marker/mechanism"
)


@dataclass(frozen=True)
class IndicationFile:
    """The content of an indication file, and its dropped row counts."""

    pairs: list[LabelPair]  # (drug, disease), or (row label, column label) for a matrix
    dropped: dict[str, int]  # by reason
    strict_pairs: list[LabelPair] | None = None  # those with 1 in a 0/1 column `indication`
    axis_labels: tuple[list[str], list[str]] | None = None  # the rows and columns of a matrix
    has_disease_corner: bool = False  # whether the corner cell names the rows as diseases


def read_indications(
    path: Path,
    overrides: ColumnOverrides | None = None,
    encoding: str = DEFAULT_ENCODING,
    limits: ResourceLimits = DEFAULT_LIMITS,
) -> IndicationFile:
    """Read `path` as rows if it has the columns drug and disease, and otherwise as a matrix."""
    overrides = overrides or ColumnOverrides()
    overrides.validate_names([column.name for column in _COLUMNS])
    columns = overrides.apply("", _COLUMNS)
    layout = detect_layout(path, columns, encoding=encoding)
    validate_label_count(str(path), len(layout.header) - 1)
    if {"drug", "disease"} <= layout.positions.keys() or overrides.source_names:
        table = read_table(path, columns, encoding=encoding, fix=_FIX, limits=limits)
        overrides.validate_source_names(table.header)
        sample = list(zip(*map(table.get_texts, range(len(table.header))), strict=True))
        detector = ColumnDetector(
            "relation", "whether the drug treats the disease", _is_relation_column
        )
        validate_unread_columns(table.layout, sample, [detector], overrides, "")
        return _parse_rows(table)
    return _parse_matrix(read_table(path, encoding=encoding, limits=limits))


def _parse_relation(cell: str) -> bool | None:
    """Return whether the lower-case `cell` marks a treatment, or None if it is unknown."""
    words = re.sub(r"[-_ ]+", " ", cell.removeprefix("biolink:"))
    if cell in _TRUE_VALUES or _TREATS.fullmatch(words):
        return True
    return False if cell in _FALSE_VALUES or _DOES_NOT_TREAT.fullmatch(words) else None


def _is_relation_column(candidate: UnreadColumn) -> bool:
    """Return whether an unread column may exclude a row that is otherwise a treatment."""
    relations = candidate.read_cells.get("relation")
    values = {
        cell
        for row, cell in enumerate(candidate.cells)
        if cell and not (relations and any(relations) and not _parse_relation(relations[row]))
    }
    if candidate.has_word(r"contra\w*|ci"):
        return not values <= _FALSE_VALUES
    negatives = {value for value in values if _parse_relation(value) is False}
    if negatives - _FALSE_VALUES:
        return True
    if candidate.has_word(r"rel|rela|relation\w*|predicate|approv\w*|treats?|indicated|effective"):
        is_attribute = candidate.has_word(r"id|date|year|by|source")
        is_unknown = not relations and not all(map(_parse_relation, values))
        return not is_attribute and (bool(negatives) or is_unknown)
    is_boolean = bool(negatives - {"0", "-1"}) and values <= _TRUE_VALUES | _FALSE_VALUES
    return is_boolean and not relations


def _parse_rows(table: Table) -> IndicationFile:
    flags = [(cell or "0").lower() for cell in table.get_texts("indication")]
    has_flags = (
        bool(_TRUE_VALUES.intersection(flags)) and set(flags) <= _TRUE_VALUES | _FALSE_VALUES
    )
    dropped: Counter[str] = Counter(table.skipped)
    pairs: dict[LabelPair, bool] = {}
    cells = zip(
        table.get_texts("drug"), table.get_texts("disease"), _flag_treatments(table), strict=True
    )
    for row, (drug, disease, is_treatment) in enumerate(cells):
        if not drug or not disease:
            dropped["no drug or no disease"] += 1
        elif not is_treatment:
            dropped["not marked as a treatment"] += 1
        else:
            dropped["repeats a row"] += (drug, disease) in pairs
            is_strict = has_flags and flags[row] in _TRUE_VALUES
            pairs[drug, disease] = is_strict or pairs.get((drug, disease), False)
    strict_pairs = [pair for pair, is_strict in pairs.items() if is_strict]
    return IndicationFile(list(pairs), dict(dropped), strict_pairs if has_flags else None)


def _flag_treatments(table: Table) -> list[bool]:
    """Return whether each row is a treatment. Without a relation column, every row is."""
    cells = [(cell or "").lower() for cell in table.get_texts("relation")]
    relations = {cell: _parse_relation(cell) for cell in set(cells)}
    for row, cell in enumerate(cells):
        if cell and relations[cell] is None:
            column_name = table.header[table.layout.positions["relation"]]
            raise UserError(
                f"{table.get_location(row)}: '{cell[:40]}' in the column '{column_name}' "
                "does not say whether the drug treats the disease. Write 1 or 0, name another "
                "column with --column relation=HEADING, or pass --column relation=none if all rows "
                "are treatments."
            )
    treatment_flags = (
        [bool(relations[cell]) for cell in cells] if any(cells) else [True] * len(cells)
    )
    # An `indication` column may hold relations in words instead of 0 and 1.
    flags = ((cell or "").lower() for cell in table.get_texts("indication"))
    return [
        is_treatment and (flag in _FALSE_VALUES or _parse_relation(flag) is not False)
        for is_treatment, flag in zip(treatment_flags, flags, strict=True)
    ]


def _parse_matrix(table: Table) -> IndicationFile:
    location = table.layout.location
    if len(table.header) < 2 or _is_text_column(table, 1):
        raise UserError(
            f"{location} has no columns 'drug' and 'disease', and is not a matrix of 0 and 1. "
            "Add the header, or name the columns with --column drug=HEADING and disease=HEADING."
        )
    columns = get_column_labels(table)
    row_labels = validate_labels(location, "row", table.get_texts(0))
    values = np.nan_to_num(table.parse_matrix(range(1, len(columns) + 1)))
    if len(invalid_cells := np.argwhere((values != 0) & (values != 1))):
        row, column = invalid_cells[0].tolist()
        raise UserError(
            f"{table.get_location(row)}, column {columns[column]}: {values[row, column]:g} is "
            "neither 0 nor 1. Give a matrix of 0 and 1, or rows under the header drug,disease."
        )
    return IndicationFile(
        [(row_labels[row], columns[column]) for row, column in np.argwhere(values)],
        table.skipped,
        axis_labels=(row_labels, columns),
        has_disease_corner=bool(find_columns(table.header[:1], [_DISEASE])),
    )


def _is_text_column(table: Table, column: int) -> bool:
    has_text = any((cell or "na").lower() not in ("na", "nan") for cell in table.get_texts(column))
    return has_text and bool(np.isnan(table.parse_numbers(column, strict=False)).all())
