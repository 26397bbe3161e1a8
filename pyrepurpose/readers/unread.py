"""Report the columns of a table, and reject an unread one that would change the result."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.privacy import mask_cell
from pyrepurpose.readers.columns import normalize_column_name, split_words
from pyrepurpose.readers.layout import TableLayout, is_data_cell
from pyrepurpose.readers.overrides import ColumnOverrides
from pyrepurpose.readers.table_scanner import iter_rows

logger = logging.getLogger(__name__)

SAMPLE_ROW_COUNT = 10_000
_MAX_LISTED_NAMES = 40
_NULL_CELLS = frozenset({"", "null", "\\n", "n/a", "na", "nan"})


@dataclass(frozen=True)
class UnreadColumn:
    """A column of a file that matches no `ColumnSpec`."""

    name: str  # its words in the header: lower case, unabbreviated and separated by spaces
    cells: Sequence[str]  # of the sampled rows, in lower case; empty for null
    read_cells: Mapping[str, Sequence[str]]  # the same for each column that is read

    @property
    def values(self) -> set[str]:
        """The distinct non-null cells."""
        return set(self.cells) - {""}

    def has_word(self, pattern: str) -> bool:
        """Return whether the regular expression `pattern` matches whole words of `name`."""
        return bool(re.search(rf"\b(?:{pattern})\b", self.name))

    def has_value(self, pattern: str) -> bool:
        """Return whether the regular expression `pattern` matches any whole cell."""
        return any(map(re.compile(pattern).fullmatch, self.values))

    def has_mostly(self, pattern: str) -> bool:
        """Return whether at least half the non-null cells match `pattern`; true without any."""
        matches = map(re.compile(pattern).fullmatch, filter(None, self.cells))
        return sum(1 if match else -1 for match in matches) >= 0


@dataclass(frozen=True)
class ColumnDetector:
    """Recognizes an unread column that probably holds the values of `column`."""

    column: str  # the name that `--column` takes
    description: str  # of those values, for the error message
    matches: Callable[[UnreadColumn], bool]


def validate_unread_columns(
    layout: TableLayout,
    sample: Sequence[Sequence[Any]],
    detectors: Sequence[ColumnDetector],
    overrides: ColumnOverrides,
    table: str,
) -> None:
    """Raise if an unread column of `layout` matches one of `detectors`, given the rows `sample`."""
    read_cells = {name: _get_cells(sample, index) for name, index in layout.positions.items()}
    keys = set(map(normalize_column_name, layout.header))
    ignored_keys = set(map(normalize_column_name, overrides.ignored_names))
    active_detectors = [
        detector
        for detector in detectors
        if not overrides.is_absent(table, detector.column)
        and normalize_column_name(overrides.get_source_name(table, detector.column))
        not in keys - {""}
    ]
    problems = []
    for index, column_name in enumerate(layout.header):
        if index in layout.positions.values() or normalize_column_name(column_name) in ignored_keys:
            continue
        candidate = UnreadColumn(
            " ".join(split_words(column_name)), _get_cells(sample, index), read_cells
        )
        if detector := next((d for d in active_detectors if d.matches(candidate)), None):
            problems.append(_describe_problem(layout, index, detector, table))
    if problems:
        raise UserError("\n".join(problems))


def read_sample(layout: TableLayout) -> list[list[str]]:
    """Return the first `SAMPLE_ROW_COUNT` data rows of `layout`."""
    return [cells for _, cells in islice(iter_rows(layout), SAMPLE_ROW_COUNT)]


def report_columns(label: str, layout: TableLayout) -> None:
    """Log the columns of `layout` that are used and those that are ignored."""
    names = {index: name for name, index in layout.positions.items()}
    used, ignored = [], []
    for index, column_name in enumerate(map(_mask_column_name, layout.header)):
        if index in names:
            is_renamed = normalize_column_name(column_name) != normalize_column_name(names[index])
            used.append(f"{column_name} (as {names[index]})" if is_renamed else column_name)
        elif column_name:
            ignored.append(column_name)
    logger.info(f"{label}: columns used: {format_names(used)}; ignored: {format_names(ignored)}.")


def format_names(names: Sequence[str]) -> str:
    """Return `names` as a comma-separated list of bounded length, or "none"."""
    extra_count = len(names) - _MAX_LISTED_NAMES
    listed = ", ".join(names[:_MAX_LISTED_NAMES]) or "none"
    return f"{listed} and {extra_count:,} more" if extra_count > 0 else listed


def _mask_column_name(column_name: str) -> str:
    return mask_cell(column_name) if is_data_cell(column_name) else column_name


def _get_cells(sample: Sequence[Sequence[Any]], index: int) -> list[str]:
    cells = ((row[index] or "").strip().lower() for row in sample)
    return ["" if cell in _NULL_CELLS else cell for cell in cells]


def _describe_problem(layout: TableLayout, index: int, detector: ColumnDetector, table: str) -> str:
    option = f"--column {table}.{detector.column}" if table else f"--column {detector.column}"
    column_name = _mask_column_name(layout.header[index])
    if not column_name:
        return (
            f"{layout.location}: column {index + 1} has no heading, but probably holds "
            f"{detector.description}. Name it {detector.column}, or pass {option}=none."
        )
    argument = column_name if re.fullmatch(r"[\w.-]+", column_name) else f'"{column_name}"'
    problem = f"{layout.location}: the column '{column_name}' is not read, but probably holds"
    if detector.column in layout.positions:
        read_name = layout.header[layout.positions[detector.column]]
        return (
            f"{problem} {detector.description}, as '{read_name}' does. Select one with "
            f"{option}=HEADING, or pass --ignore-column {argument}."
        )
    return (
        f"{problem} {detector.description}. If it does, pass {option}={argument}. "
        f"If not, pass --ignore-column {argument}."
    )
