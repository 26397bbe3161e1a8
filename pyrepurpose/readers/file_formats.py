"""Decode delimited text, workbooks and Parquet into rows of strings."""

import csv
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.readers import text

type Row = tuple[int, list[str]]  # the 1-based number of its first line, and its cells

MAX_SHEET_CELLS = 50 * 10**6

csv.field_size_limit(text.MAX_LINE_CHARACTERS)


def is_workbook(path: Path) -> bool:
    """Return whether `path` is a workbook, which may be damaged, and not a zipped table."""
    if not text.has_signature(path, b"PK\x03\x04"):
        return text.has_signature(path, b"\xd0\xcf\x11\xe0")
    try:
        with zipfile.ZipFile(path) as archive:
            return not {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}.isdisjoint(
                archive.namelist()
            )
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        return path.suffix.lower() != ".zip"


def is_parquet(path: Path) -> bool:
    """Return whether `path` has the signature of a Parquet file."""
    return text.has_signature(path, b"PAR1\x15")


def iter_delimited_rows(
    path: Path, lines: Iterable[str], separator: str, quoted: bool = True
) -> Iterator[Row]:
    """Yield the rows in `lines` of the file `path`. Raise on an unclosed quotation mark."""
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=True, quotechar='"' if quoted else None
    )
    line_number = 1
    try:
        for cells in reader:
            if reader.line_num > line_number and _has_unclosed_quote(cells, separator):
                raise csv.Error
            yield line_number, cells
            line_number = reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"{path}, line {line_number}: a quotation mark opens a cell and is not closed. "
            "Close or remove it."
        ) from None


def _has_unclosed_quote(cells: list[str], separator: str) -> bool:
    """Return whether a multiline cell consists of the rows after an unclosed quotation mark."""
    min_separator_count = max(len(cells) - 1, 1)
    for cell in cells:
        continuation_lines = [line for line in cell.splitlines()[1:] if line]
        row_count = sum(line.count(separator) >= min_separator_count for line in continuation_lines)
        if continuation_lines and 2 * row_count >= len(continuation_lines):
            return True
    return False


def list_sheet_names(path: Path) -> list[str]:
    """Return the sheet names of the workbook `path`. Raise if it exceeds the expansion limit."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked_bytes = sum(member.file_size for member in archive.infolist())
            text.validate_expansion(path, unpacked_bytes, path.stat().st_size)
        with path.open("rb") as file:
            return CalamineWorkbook.from_filelike(file).sheet_names
    except CalamineError, zipfile.BadZipFile, NotImplementedError, ValueError:
        raise _create_workbook_error(path) from None


def iter_sheet_rows(path: Path, sheet: str) -> Iterator[Row]:
    """Yield the rows of `sheet` in the workbook `path`."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
            cells = workbook.get_sheet_by_name(sheet, load_merged_cells=False)
    except CalamineError:
        raise _create_workbook_error(path) from None
    if cells.height * cells.width > MAX_SHEET_CELLS:
        raise UserError(f"{path} is over the limit of {MAX_SHEET_CELLS:,} cells. Save it as CSV.")
    if cells.height:
        for line_number, row in enumerate(cells.iter_rows(), 1):
            yield line_number, [_format_cell(cell) for cell in row]


def _create_workbook_error(path: Path) -> UserError:
    return UserError(
        f"{path} is not a workbook that can be read: it is damaged or protected by a password. "
        "Save it again as .xlsx or CSV."
    )


def iter_parquet_rows(path: Path) -> Iterator[Row]:
    """Yield the column names of the Parquet file `path` as line 0, then its rows."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            yield 0, file.schema_arrow.names
            batches = file.iter_batches(batch_size=1024)
            records = (
                record
                for batch in batches
                for record in zip(*(column.to_pylist() for column in batch.columns), strict=True)
            )
            for line_number, record in enumerate(records, 1):
                yield line_number, [_format_cell(cell) for cell in record]
    except pa.ArrowException, OSError, ValueError:
        raise create_parquet_error(path) from None


def create_parquet_error(path: Path) -> UserError:
    """Return the error for the corrupt Parquet file, or directory of files, `path`."""
    return UserError(f"{path} is a damaged or cut-off Parquet file. Export it again.")


def _format_cell(cell: object) -> str:
    if isinstance(cell, float):
        if cell.is_integer():  # beyond a spreadsheet's 15 digits, it must not resemble an id
            return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.16e}"
        # A fourth decimal prevents the point in 1.234 from being read as a thousands separator.
        return f"{cell}0" if str(cell)[-4:-3] == "." else str(cell)
    if isinstance(cell, date | datetime):
        return cell.isoformat()
    return "" if cell is None else str(cell)
