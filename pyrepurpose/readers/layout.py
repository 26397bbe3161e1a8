"""Locate the table in a file: its sheet, separator, header and requested columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.readers import file_formats, text
from pyrepurpose.readers.columns import ColumnSpec, find_columns, normalize_column_name
from pyrepurpose.readers.file_formats import Row

_SEPARATORS = ",\t;|"
_SAMPLE_LINE_COUNT = 200
_DATA_CELL = re.compile(r"^[-+.,:/ ]*\d[-+.,:/ \d]*$|\d{5}|\d[-/.]\d\d?[-/.]\d")

type _ScoredLayout = tuple[tuple[int, ...], TableLayout]


@dataclass(frozen=True)
class TableLayout:
    """What `table_scanner` needs to read a table."""

    path: Path
    header: list[str]
    header_line: int  # 1-based; 0 if the file has no header line
    positions: dict[str, int]  # the index in `header` of each `ColumnSpec.name` that is present
    separator: str = ""  # empty for workbooks and Parquet
    sheet: str | None = None
    quoted: bool = True  # if false, a quotation mark is an ordinary character
    encoding: str = text.DEFAULT_ENCODING
    # Text without a header line, quoting or notes. Cells beyond the width of `header` are ignored.
    is_fixed_format: bool = False

    @property
    def location(self) -> str:
        """The file and sheet, for messages."""
        return f"{self.path}" if self.sheet is None else f"{self.path}, sheet {self.sheet}"


def find_layout(
    path: Path,
    columns: Sequence[ColumnSpec] = (),
    *,
    sheet: str | None = None,
    fix: str = "",
    encoding: str = text.DEFAULT_ENCODING,
) -> TableLayout:
    """Return the result of `detect_layout`, checked by `validate_columns`."""
    layout = detect_layout(path, columns, sheet, encoding=encoding)
    validate_columns(layout, columns, fix)
    return layout


def detect_layout(
    path: Path,
    columns: Sequence[ColumnSpec],
    sheet: str | None = None,
    *,
    encoding: str = text.DEFAULT_ENCODING,
) -> TableLayout:
    """Return the layout of `path` that has the most of `columns`, then the largest regular table.

    Required columns may be missing. If `sheet` is given, no other sheet is considered.
    """
    candidates = _score_layouts(path, columns, sheet, encoding)
    if not candidates:
        raise UserError(f"{path} is empty. Export it again.")
    _, layout = max(candidates, key=lambda candidate: candidate[0])
    if layout.header[0].lower().startswith(("<!doctype", "<html")):
        raise UserError(f"{path} is a web page, not a table. Download or export it again.")
    return layout


def validate_columns(layout: TableLayout, columns: Sequence[ColumnSpec], fix: str) -> None:
    """Raise if `layout` lacks a required column or has a requested column twice.

    `fix` is appended to the message about a missing column.
    """
    if missing := [c for c in columns if c.required and c.name not in layout.positions]:
        expected = "; ".join(
            f"'{column.override_name or column.name}'"
            + (f" (or {', '.join(column.synonyms[:4])})" if column.synonyms else "")
            for column in missing
        )
        # If few columns match, the detected header may be a patient's record: do not print it.
        is_header = len(layout.positions) >= min(2, len(columns) - 1) > 0
        is_header &= not any(map(is_data_cell, layout.header))
        actual = f"Its columns are: {', '.join(layout.header[:30])}. " if is_header else ""
        raise UserError(
            f"{layout.location} has no column {expected}. {actual}Add or rename the column{fix}."
        )
    key_counts = Counter(map(normalize_column_name, layout.header))
    for column_name in (layout.header[index] for index in layout.positions.values()):
        if key_counts[normalize_column_name(column_name)] > 1:
            raise UserError(f"{layout.location} has two columns named '{column_name}'. Remove one.")


def find_sheet_layouts(path: Path, columns: Sequence[ColumnSpec]) -> list[TableLayout]:
    """Return the layout of each non-empty sheet of the workbook `path`."""
    return [layout for _, layout in _score_layouts(path, columns, None, text.DEFAULT_ENCODING)]


def is_data_cell(cell: str) -> bool:
    """Return whether `cell` resembles a number, date or identifier rather than a column name."""
    return bool(_DATA_CELL.search(cell))


def _score_layouts(
    path: Path, columns: Sequence[ColumnSpec], sheet: str | None, encoding: str
) -> list[_ScoredLayout]:
    """Return a layout for each plausible separator or sheet. A greater score is a better fit."""
    text.validate_file(path)
    candidates: list[_ScoredLayout] = []
    for separator, sheet_name, rows in _iter_samples(path, sheet, encoding):
        sample = [
            (line_number, [cell.strip() for cell in cells])
            for line_number, cells in rows
            if "".join(cells).strip()
        ]
        if not sample:
            continue
        width, row_count = _find_modal_width(sample)
        header_line, header = _find_named_header(sample, columns) or _find_full_row(sample, width)
        positions = find_columns(header, columns)
        layout = TableLayout(
            path, header, header_line, positions, separator, sheet_name, encoding=encoding
        )
        size = row_count * (1 if separator else width)
        is_clean = all(name == name.strip(_SEPARATORS) for name in header)
        score = (len(positions), width > 1, size, len(header) == width, is_clean)
        candidates.append((score, layout))
    return candidates


def _iter_samples(
    path: Path, sheet: str | None, encoding: str
) -> Iterator[tuple[str, str | None, Iterable[Row]]]:
    """Yield (separator, sheet name, first rows) for each way to parse `path`."""
    if file_formats.is_parquet(path):
        yield "", None, islice(file_formats.iter_parquet_rows(path), 1)
    elif file_formats.is_workbook(path):
        for name in [sheet] if sheet else file_formats.list_sheet_names(path):
            yield "", name, islice(file_formats.iter_sheet_rows(path, name), _SAMPLE_LINE_COUNT)
    else:
        lines = list(islice(text.read_lines(path, encoding), _SAMPLE_LINE_COUNT))
        for separator in _SEPARATORS:
            if separator == "," or any(separator in line for line in lines):
                rows = file_formats.iter_delimited_rows(path, lines, separator)
                yield separator, None, _iter_until_error(rows)


def _iter_until_error(rows: Iterator[Row]) -> Iterator[Row]:
    """Yield `rows` up to the first syntax error, which the scan of the data reports."""
    with suppress(UserError):
        yield from rows


def _find_modal_width(sample: list[Row]) -> tuple[int, int]:
    """Return the most frequent cell count of a row, above 1 if possible, and its frequency."""
    widths = Counter(len(cells) for _, cells in sample)
    return max(widths.items(), key=lambda item: (item[0] > 1, item[1], item[0]))


def _find_named_header(sample: list[Row], columns: Sequence[ColumnSpec]) -> Row | None:
    """Return the row that names the most of `columns`, if any names one."""
    if not columns:
        return None
    row = max(sample, key=lambda row: len(find_columns(row[1], columns)))
    return row if find_columns(row[1], columns) else None


def _find_full_row(sample: list[Row], width: int) -> Row:
    """Return the first row that fills every used column, except perhaps a matrix's corner cell."""
    used_indices = {
        index
        for _, cells in sample
        if len(cells) == width
        for index, cell in enumerate(cells)
        if cell
    }
    for line_number, cells in sample:
        if cells[0].startswith("#") and len(cells) != width:
            continue
        filled_indices = {index for index, cell in enumerate(cells) if cell}
        is_title = len(filled_indices) <= 1 and len(used_indices) != 1 and cells[0]
        if filled_indices >= used_indices - {min(used_indices)} and not is_title:
            return line_number, cells
        if len(filled_indices) == len(cells) == width - 1 > 2:  # R omits the corner cell
            return line_number, ["", *cells]
    return next(row for row in sample if len(row[1]) == width)
