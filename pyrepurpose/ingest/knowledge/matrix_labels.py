"""Validate the row and column labels of a similarity or indication matrix."""

import re
from collections.abc import Sequence
from typing import Literal

from pyrepurpose.core.errors import UserError
from pyrepurpose.readers.table import Table
from pyrepurpose.terminology.drug_lexicon import normalize_unknown_name
from pyrepurpose.warehouse.similarities import MAX_LABELS

_MATRIX_VALUE = re.compile(r"[01]([.,]\d+)?")


def validate_label_count(location: str, label_count: int) -> None:
    """Raise if `label_count` exceeds `MAX_LABELS`. `location` names the file in the message."""
    if label_count > MAX_LABELS:
        raise UserError(
            f"{location} has {label_count:,} labels on one axis, over the limit of {MAX_LABELS:,}. "
            "Remove the drugs or diseases that need no ranking."
        )


def validate_labels(
    location: str, axis: Literal["row", "column"], labels: Sequence[str | None]
) -> list[str]:
    """Return the `labels` of one axis. Raise if one is empty or duplicated, or all are values."""
    validate_label_count(location, len(labels))
    if len(labels) > 2 and all(_MATRIX_VALUE.fullmatch(label or "") for label in labels):
        raise UserError(
            f"{location} has values where the labels of its {axis}s should be. Put the labels in "
            "the first row and the first column."
        )
    first_numbers: dict[str, int] = {}
    for number, label in enumerate(labels, 1):
        if not label:
            raise UserError(f"{location}: {axis} {number} of the matrix has no label. Add one.")
        first_number = first_numbers.setdefault(normalize_unknown_name(label), number)
        if first_number != number:
            raise UserError(
                f"{location}: '{label}' is a duplicate label, on {axis}s {first_number} and "
                f"{number} of the matrix. Remove or rename one of them."
            )
    return list(filter(None, labels))


def get_column_labels(table: Table) -> list[str]:
    """Return the validated header after the corner cell, ignoring a trailing separator."""
    is_last_empty = not table.header[-1] and not any(table.get_texts(len(table.header) - 1))
    labels = table.header[1:-1] if is_last_empty else table.header[1:]
    return validate_labels(table.layout.location, "column", labels)
