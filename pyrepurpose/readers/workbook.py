"""Find every sheet of a workbook that holds a part of one table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from pyrepurpose.core.errors import UserError
from pyrepurpose.readers.columns import ColumnSpec, normalize_column_name
from pyrepurpose.readers.layout import (
    TableLayout,
    find_sheet_layouts,
    is_data_cell,
    validate_columns,
)
from pyrepurpose.readers.table_scanner import iter_rows


def split_sheets(
    main: TableLayout, columns: Sequence[ColumnSpec], *, fix: str = "", has_header: bool = True
) -> tuple[list[TableLayout], list[str]]:
    """Return the layouts of the table that `main` is a part of, and the other sheets' names.

    Raise if a sheet resembles `main` but lacks the header or a required column.
    """
    if main.sheet is None:
        return [main], []
    layouts, other_sheets = [], []
    for layout in find_sheet_layouts(main.path, columns):
        is_same_width = len(layout.header) == len(main.header)
        if layout.sheet == main.sheet or (
            _is_same_table(layout, main, columns) if has_header else is_same_width
        ):
            validate_columns(layout, columns, fix)
            layouts.append(layout)
        elif is_same_width and any(map(is_data_cell, layout.header)):
            raise UserError(
                f"{layout.location} seems to continue the sheet {main.sheet}, but has no header. "
                "Add the header, or remove the sheet."
            )
        else:
            other_sheets.append(str(layout.sheet))
    return layouts, other_sheets


def merge_headers(layouts: Sequence[TableLayout]) -> tuple[TableLayout, list[list[int | None]]]:
    """Return a layout with the union of the columns of `layouts`.

    Also returns, for each of `layouts`, its index of each merged column, or None if it lacks it.
    """
    merged_indices: dict[tuple[str, int], int] = {}
    header: list[str] = []
    positions: dict[str, int] = {}
    source_indices: list[dict[int, int]] = []
    for layout in layouts:
        names = {index: name for name, index in layout.positions.items()}
        source_indices.append({})
        occurrences: Counter[str] = Counter()
        for index, column_name in enumerate(layout.header):
            occurrences[key := column_name.casefold()] += 1
            identity = (names[index], 0) if index in names else (key, occurrences[key])
            merged_index = merged_indices.setdefault(identity, len(merged_indices))
            source_indices[-1][merged_index] = index
            if merged_index == len(header):
                header.append(column_name)
            if index in names:
                positions[names[index]] = merged_index
    merged_layout = replace(layouts[0], header=header, positions=positions)
    return merged_layout, [list(map(indices.get, range(len(header)))) for indices in source_indices]


def _is_same_table(layout: TableLayout, main: TableLayout, columns: Sequence[ColumnSpec]) -> bool:
    if columns:
        required = {column.name for column in columns if column.required}
        keys, main_keys = _normalize_names(layout.header), _normalize_names(main.header)
        is_similar = 3 * len(keys & main_keys) >= 2 * max(len(keys), len(main_keys))
        return is_similar or (len(required) > 1 and required <= layout.positions.keys())
    keys, main_keys = _normalize_names(layout.header[1:]), _normalize_names(main.header[1:])
    if 2 * len(keys & main_keys) >= len(keys) > 0:
        return True
    # A sheet with further columns of a matrix has the same corner cell, and numeric cells.
    cells = [cell for _, row in islice(iter_rows(layout), 5) for cell in row[1:] if cell]
    is_numeric = bool(cells) and all(map(is_data_cell, cells))
    return is_numeric and _normalize_names(layout.header[:1]) == _normalize_names(main.header[:1])


def _normalize_names(column_names: Iterable[str]) -> set[str]:
    return set(map(normalize_column_name, column_names)) - {""}
