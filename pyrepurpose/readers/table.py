"""Tables that fit in memory. `views` reads tables of any size."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import DEFAULT_LIMITS, ResourceLimits
from pyrepurpose.core.typing import FloatArray
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.layout import TableLayout, find_layout
from pyrepurpose.readers.numbers import infer_decimal_separator
from pyrepurpose.readers.table_scanner import CellBatch, scan_rows
from pyrepurpose.readers.text import DEFAULT_ENCODING
from pyrepurpose.readers.unread import format_names, report_columns
from pyrepurpose.readers.workbook import merge_headers, split_sheets
from pyrepurpose.warehouse.sql import Sql, execute, install_macros

logger = logging.getLogger(__name__)

MAX_CELLS = 150 * 10**6
_SIMPLE_NUMBER = r"^(-?\d{1,18}(\.\d+)?([eE][+-]?\d{1,2})?)?$"
_UNAMBIGUOUS_POINT = r"^-?(0\.\d+|\d+\.(\d{1,2}|\d{4,}))$"
_NUMBERS_QUERY = Sql("SELECT cell, normalize_number(cell) AS normalized, row_count FROM cells")
_PARSE_QUERY = """
    SELECT coalesce(parse_number(normalized, $separator), 'NaN'::DOUBLE) AS value,
        isnan(value) AND NOT is_missing(cell) AS is_invalid
    FROM ($numbers)"""


@dataclass(frozen=True)
class Table:
    """The cells of a table. A `column` argument is a `ColumnSpec.name` or an index in `header`."""

    layout: TableLayout
    line_numbers: list[int]  # of each row in its file or sheet
    skipped: dict[str, int]  # counts of non-data rows by reason, for `Load.record_attrition`
    _batches: list[CellBatch]
    _sheet_locations: list[tuple[int, str]]  # the first row index and the location of each sheet
    _limits: ResourceLimits

    @property
    def header(self) -> list[str]:
        return self.layout.header

    def __len__(self) -> int:
        return len(self.line_numbers)

    def __contains__(self, name: str) -> bool:
        return name in self.layout.positions

    def get_location(self, row: int) -> str:
        """Return the file, sheet and line of the row at index `row`, for an error message."""
        location = next(name for start, name in reversed(self._sheet_locations) if start <= row)
        return f"{location}, line {self.line_numbers[row]}"

    def get_texts(self, column: str | int) -> list[str | None]:
        """Return the trimmed cells of `column`: None if empty, or if the column is absent."""
        if isinstance(column, str) and column not in self:
            return [None] * len(self)
        return [cell or None for cell in self._select_cells([column]).to_pylist()]

    def parse_numbers(self, column: str | int, *, strict: bool = True) -> FloatArray:
        """Return `column` with shape (rows,): NaN for a missing value or an absent column.

        Other text raises `UserError` if `strict`, and is NaN otherwise.
        """
        if isinstance(column, str) and column not in self:
            return np.full(len(self), np.nan)
        return self.parse_matrix([column], strict=strict)[:, 0]

    def parse_matrix(self, columns: Sequence[str | int], *, strict: bool = True) -> FloatArray:
        """Return `parse_numbers` of all `columns`, with shape (rows, columns)."""
        cells = self._select_cells(columns)
        if self._can_cast(cells):
            values = pc.cast(pc.if_else(pc.equal(cells, ""), None, cells), pa.float64())
        else:
            values = self._parse_formatted_numbers(cells, columns, strict)
        return np.array(values.to_numpy(), dtype=np.float64).reshape(len(self), len(columns))

    def clear_cells(self, column: str, rows: Collection[int]) -> Table:
        """Return a copy in which `column` is empty at the indices `rows`."""
        if not rows:
            return self
        cells = pa.concat_arrays([batch.cells for batch in self._batches])
        is_cleared = np.zeros(len(cells), dtype=bool)
        is_cleared[np.fromiter(rows, int) * len(self.header) + self._get_index(column)] = True
        batch = CellBatch(self.line_numbers, pc.if_else(is_cleared, "", cells))
        return replace(self, _batches=[batch])

    def _can_cast(self, cells: pa.ChunkedArray) -> bool:
        """Return whether all `cells` are ungrouped numbers, and a point must be a decimal point."""
        return pc.all(pc.match_substring_regex(cells, _SIMPLE_NUMBER), min_count=0).as_py() and (
            self.layout.separator != ";"
            or pc.any(pc.match_substring_regex(cells, _UNAMBIGUOUS_POINT)).as_py()
        )

    def _parse_formatted_numbers(
        self, cells: pa.ChunkedArray, columns: Sequence[str | int], strict: bool
    ) -> pa.ChunkedArray:
        distinct_cells, row_counts = pc.value_counts(cells).flatten()
        with duckdb.connect(config=self._limits.get_duckdb_config()) as connection:
            install_macros(connection, "numbers")
            connection.register(
                "cells", pa.table({"cell": distinct_cells, "row_count": row_counts})
            )
            fix = "Save the file with commas between cells and no thousands separators."
            separator = infer_decimal_separator(
                connection, _NUMBERS_QUERY, self.layout.location, self.layout.separator, fix
            )
            execute(connection, _PARSE_QUERY, separator=separator, numbers=_NUMBERS_QUERY)
            parsed = pa.table(connection.fetchnumpy())
        distinct_indices = pc.index_in(cells, distinct_cells)
        if strict and pc.any(parsed["is_invalid"]).as_py():
            cell_index = pc.index(parsed["is_invalid"].take(distinct_indices), True).as_py()
            row, column = divmod(cell_index, len(columns))
            column_name = self.header[self._get_index(columns[column])]
            raise UserError(
                f"{self.get_location(row)}, column {column_name}: "
                f"'{cells[cell_index].as_py()[:40]}' is not a number. "
                "Correct it or leave the cell empty."
            )
        return parsed["value"].take(distinct_indices)

    def _get_index(self, column: str | int) -> int:
        return self.layout.positions[column] if isinstance(column, str) else column

    def _select_cells(self, columns: Sequence[str | int]) -> pa.ChunkedArray:
        """Return the cells of `columns` in row-major order."""
        indices = list(map(self._get_index, columns))
        chunks = [batch.select_columns(indices) for batch in self._batches]
        return pa.chunked_array(chunks, pa.string())


def read_table(
    path: Path,
    columns: Sequence[ColumnSpec] = (),
    *,
    has_header: bool = True,
    encoding: str = DEFAULT_ENCODING,
    fix: str = "",
    quiet: bool = False,
    limits: ResourceLimits = DEFAULT_LIMITS,
) -> Table:
    """Read delimited text, Parquet, or every sheet of a workbook that is a part of one table.

    Args:
        path: The file, which may be compressed.
        columns: The columns to find by name. All others are available by index.
        has_header: If false, the first full row is data.
        encoding: The encoding of a text file.
        fix: Appended to the error message about a missing required column.
        quiet: If true, do not log the used and ignored columns.
        limits: The limits on DuckDB, which parses formatted numbers such as `1.234,5`.
    """
    main_layout = find_layout(path, columns, encoding=encoding, fix=fix)
    layouts, other_sheets = split_sheets(main_layout, columns, fix=fix, has_header=has_header)
    if other_sheets:
        logger.warning(
            f"{path}: sheets not read, as they hold another table: {format_names(other_sheets)}."
        )
    if not has_header:
        empty_header = [""] * len(main_layout.header)
        layouts = [
            replace(layout, header=empty_header, header_line=layout.header_line - 1)
            for layout in layouts
        ]
    merged_layout, column_indices = merge_headers(layouts)
    if columns and not quiet:
        report_columns(path.name, merged_layout)
    skipped: Counter[str] = Counter()
    line_numbers: list[int] = []
    batches, sheet_locations = [], []
    for layout, indices in zip(layouts, column_indices, strict=True):
        sheet_locations.append((len(line_numbers), layout.location))
        for batch in scan_rows(layout, skipped, indices):
            line_numbers += batch.line_numbers
            if len(line_numbers) * len(indices) > MAX_CELLS:
                raise UserError(f"{path} is over the limit of {MAX_CELLS:,} cells. Leave some out.")
            batches.append(batch)
    if len(layouts) > 1:
        sheet_names = " or ".join(str(layout.sheet) for layout in layouts)
        merged_layout = replace(merged_layout, sheet=sheet_names)
    return Table(merged_layout, line_numbers, dict(skipped), batches, sheet_locations, limits)
