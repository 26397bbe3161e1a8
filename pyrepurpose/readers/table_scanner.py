"""Turn a file and its layout into cells. Every table reader consumes this module.

The row path (`iter_rows`, `scan_rows`) accepts every supported file. It skips notes, totals and
repeated headers, and its errors name the line.

The bulk path accepts only a regular file: a header on line 1, above rows of one width whose cells
have the requested types. If it fails, the caller uses the row path, which reads the file or reports
the error. It parses where the cells are needed: `scan_bulk` into Arrow arrays, and
`build_bulk_query` inside DuckDB. DuckDB parses a long file on every thread, but needs twice the
memory of Arrow for a file with thousands of columns.
"""

import glob
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from pyrepurpose.core.errors import UserError
from pyrepurpose.readers import file_formats, text
from pyrepurpose.readers.compression import get_compression
from pyrepurpose.readers.file_formats import Row
from pyrepurpose.readers.layout import TableLayout
from pyrepurpose.warehouse.sql import Sql, bind_parameters, join_sql

if TYPE_CHECKING:
    import pyarrow as pa

NON_DATA_REASON = "a note, total or repeated header"
_MAX_BATCH_ROWS = 100_000
_MAX_BATCH_CELLS = 10**6
_BULK_BATCH_CELLS = 6 * 10**6
_BULK_BLOCK_BYTES = 1 << 25
_HORIZONTAL_RULE = re.compile(r"[-=_*+ ]{2,}")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)
_NOTE = re.compile(
    r"#.*|\(?[\d,]+ (rows?|records?)\b.*|(source|notes?|generated|exported|printed|end of)\b.*",
    re.IGNORECASE,
)
_BULK_QUERY = """(
    SELECT * FROM read_csv(
        $path, auto_detect = false, header = true, strict_mode = true, delim = $separator,
        quote = $quote, escape = $quote, columns = {$column_types}, compression = 'none',
        hive_partitioning = false
    ) WHERE $has_cell)"""


class IrregularFileError(Exception):
    """The bulk path cannot read the file. Read it through the row path."""


class ShortRowError(UserError):
    """A row of a fixed-format file has fewer cells than the layout has columns."""

    def __init__(self, layout: TableLayout, line_number: int, cell_count: int) -> None:
        super().__init__(f"{layout.location}, line {line_number}: {cell_count} cells")


@dataclass(frozen=True)
class CellBatch:
    """Consecutive data rows. `cells` holds their trimmed strings in row-major order."""

    line_numbers: list[int]
    cells: pa.StringArray

    def select_columns(self, indices: Sequence[int]) -> pa.StringArray:
        """Return the cells of the columns at `indices`, in row-major order."""
        import numpy as np

        row_starts = np.arange(0, len(self.cells), len(self.cells) // len(self.line_numbers))
        return self.cells.take(np.add.outer(row_starts, np.array(indices, np.int64)).ravel())


def iter_rows(layout: TableLayout, skipped: Counter[str] | None = None) -> Iterator[Row]:
    """Yield the data rows of `layout`, trimmed and padded to the width of its header.

    Notes, totals and repeated headers are counted in `skipped`, under `NON_DATA_REASON`.
    """
    if layout.is_fixed_format:
        return _iter_fixed_format_rows(layout)
    return _iter_data_rows(layout, Counter() if skipped is None else skipped)


def scan_rows(
    layout: TableLayout, skipped: Counter[str], column_indices: Sequence[int | None]
) -> Iterator[CellBatch]:
    """Yield `iter_rows` in batches of bounded size.

    Args:
        layout: The table to read.
        skipped: Receives the counts of rows that are not data.
        column_indices: The header index of each column of a batch. None gives an empty column.
    """
    import pyarrow as pa

    width = len(layout.header)
    is_full_row = list(column_indices) == list(range(width))
    batch_size = min(_MAX_BATCH_ROWS, _MAX_BATCH_CELLS // max(width, len(column_indices)) + 1)
    rows = iter_rows(layout, skipped)
    while True:
        line_numbers: list[int] = []
        cells: list[str] = []
        for line_number, row in islice(rows, batch_size):
            line_numbers.append(line_number)
            cells += row if is_full_row else ["" if i is None else row[i] for i in column_indices]
        if not line_numbers:
            return
        yield CellBatch(line_numbers, pa.array(cells, pa.string()))


def scan_bulk(
    layout: TableLayout, column_types: Mapping[int, pa.DataType]
) -> Iterator[list[pa.Array]]:
    """Yield batches of a regular text or Parquet file, as one array per item of `column_types`.

    `column_types` maps an index in the header to the Arrow type of that column.

    Raises:
        IrregularFileError: Possibly after some batches, which the caller must discard.
    """
    import pyarrow as pa

    # Arrow would decompress the other formats without the expansion limit of `text.read_chunks`.
    is_supported = layout.sheet is None and get_compression(layout.path) in (None, "gzip")
    if not is_supported or layout.header_line > 1:
        raise IrregularFileError
    try:
        yield from (_scan_csv if layout.separator else _scan_parquet)(layout, column_types)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise IrregularFileError from error


def build_bulk_query(layout: TableLayout, utf8_path: Path, numeric_indices: Collection[int]) -> Sql:
    """Return a subquery for the rows of a regular text file, with columns `c0`, `c1` and so on.

    Running it on an irregular file raises `duckdb.InvalidInputException` or `ConversionException`.

    Args:
        layout: A layout with a separator and a header on line 1.
        utf8_path: The content of `layout.path` as uncompressed UTF-8.
        numeric_indices: The header indices of the DOUBLE columns. The others are VARCHAR.
    """
    column_types = (
        bind_parameters(
            "$column: $type",
            column=Sql(f"c{index}"),
            type="DOUBLE" if index in numeric_indices else "VARCHAR",
        )
        for index in range(len(layout.header))
    )
    conditions = (Sql(f"c{index} IS NOT NULL") for index in layout.positions.values())
    return bind_parameters(
        _BULK_QUERY,
        path=escape_glob(utf8_path),
        separator=layout.separator,
        quote='"' if layout.quoted else "",
        column_types=join_sql(column_types),
        has_cell=join_sql(conditions, " OR "),
    )


def escape_glob(path: Path) -> str:
    """Return the absolute `path` for a DuckDB reader, which would expand `*`, `?` and `[`."""
    return glob.escape(str(path.resolve()))


def _iter_data_rows(layout: TableLayout, skipped: Counter[str]) -> Iterator[Row]:
    width = len(layout.header)
    pending_rows: list[Row] = []  # single-cell rows, which are a footer if no data row follows
    previous_line_number = layout.header_line
    for line_number, cells in _iter_file_rows(layout):
        if line_number <= layout.header_line:
            continue
        cells = [cell.strip() for cell in cells]
        filled_count = len(cells) - cells.count("")
        if not filled_count or (
            _HORIZONTAL_RULE.fullmatch(cells[0]) and _HORIZONTAL_RULE.fullmatch("".join(cells))
        ):
            continue
        is_single_cell = filled_count == 1 and width > 1 and cells[0] and not cells[0].isdigit()
        is_note = is_single_cell and _NOTE.fullmatch(cells[0])
        if is_note or cells == layout.header or _TOTAL.fullmatch(cells[0]):
            skipped[NON_DATA_REASON] += 1
        elif is_single_cell and (
            pending_rows or len(cells) < width or line_number > previous_line_number + 1
        ):
            pending_rows.append((line_number, _normalize_row_width(layout, line_number, cells)))
        else:
            if pending_rows:
                yield from pending_rows
                pending_rows.clear()
            if len(cells) != width:
                cells = _normalize_row_width(layout, line_number, cells)
            yield line_number, cells
        previous_line_number = line_number
    if pending_rows:
        skipped[NON_DATA_REASON] += len(pending_rows)


def _iter_fixed_format_rows(layout: TableLayout) -> Iterator[Row]:
    width = len(layout.header)
    separator = None if layout.separator == " " else layout.separator  # None: any whitespace
    for line_number, line in enumerate(text.read_lines(layout.path, layout.encoding), 1):
        if line.strip():
            cells = line.split(separator)
            if len(cells) < width:
                raise ShortRowError(layout, line_number, len(cells))
            yield line_number, [cell.strip() for cell in cells[:width]]


def _iter_file_rows(layout: TableLayout) -> Iterator[Row]:
    if layout.sheet is not None:
        return file_formats.iter_sheet_rows(layout.path, layout.sheet)
    if not layout.separator:
        return file_formats.iter_parquet_rows(layout.path)
    lines = text.read_lines(layout.path, layout.encoding)
    return file_formats.iter_delimited_rows(layout.path, lines, layout.separator, layout.quoted)


def _normalize_row_width(layout: TableLayout, line_number: int, cells: list[str]) -> list[str]:
    """Return `cells` with the width of the header. Raise if a cell beyond it is not empty."""
    width = len(layout.header)
    if any(cells[width:]):
        raise UserError(
            f"{layout.location}, line {line_number}: {len(cells)} cells, but the header has "
            f"{width}. Put quotation marks around cells that contain {layout.separator!r}."
        )
    return cells[:width] + [""] * (width - len(cells))


def _scan_csv(
    layout: TableLayout, column_types: Mapping[int, pa.DataType]
) -> Iterator[list[pa.Array]]:
    from pyarrow import csv

    names = [str(index) for index in range(len(layout.header))]
    types_by_name = {names[index]: data_type for index, data_type in column_types.items()}
    with csv.open_csv(
        layout.path,
        csv.ReadOptions(
            column_names=names,
            skip_rows=layout.header_line,
            block_size=_BULK_BLOCK_BYTES,
            encoding=layout.encoding,
        ),
        csv.ParseOptions(delimiter=layout.separator),
        csv.ConvertOptions(column_types=types_by_name, include_columns=list(types_by_name)),
    ) as batches:
        yield from (batch.columns for batch in batches)


def _scan_parquet(
    layout: TableLayout, column_types: Mapping[int, pa.DataType]
) -> Iterator[list[pa.Array]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def cast_column(column: pa.Array, data_type: pa.DataType) -> pa.Array:
        if pa.types.is_dictionary(data_type) and not pa.types.is_dictionary(column.type):
            return column.cast(pa.string()).dictionary_encode()
        return column.cast(data_type)

    names = pq.read_schema(layout.path).names
    types_by_name = {names[index]: data_type for index, data_type in column_types.items()}
    encoded_names = [name for name in types_by_name if pa.types.is_dictionary(types_by_name[name])]
    batch_size = _BULK_BATCH_CELLS // len(types_by_name) + 1
    with pq.ParquetFile(layout.path, read_dictionary=encoded_names) as file:
        for batch in file.iter_batches(batch_size, columns=list(types_by_name)):
            yield [cast_column(batch[name], data_type) for name, data_type in types_by_name.items()]
