"""Decide whether a column such as `end_time` holds times of day or whole timestamps."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pyrepurpose.readers.columns import ColumnSpec, expand_key
from pyrepurpose.readers.layout import TableLayout

_DATE_COLUMNS = {"time": "date", "start_time": "start_date", "end_time": "end_date"}
_HAS_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d{2}\d*[ T]|\d[-/]\d\d?[-/]\d|\d{8}|\d[ -]?[A-Za-z]{3}")


def assign_time_columns(
    layout: TableLayout, columns: Sequence[ColumnSpec], sample: Sequence[Sequence[Any]]
) -> TableLayout:
    """Return `layout` with each date column paired with its time column, given the rows `sample`.

    A time column that holds timestamps replaces a date column of another event: `start_time`
    replaces `order_date`, but not `start_date`.
    """
    positions = dict(layout.positions)
    columns_by_name = {column.name: column for column in columns}
    keys = [expand_key(source_name) for source_name in layout.header]
    for time_name, date_name in _DATE_COLUMNS.items():
        if (
            time_name not in columns_by_name
            or date_name not in positions
            or columns_by_name[time_name].override_name
        ):
            continue
        date_key = keys[positions[date_name]]
        time_key = date_key.replace("date", "time")
        if time_name not in positions:
            is_unassigned = time_key in keys and keys.index(time_key) not in positions.values()
            if is_unassigned and time_key not in columns_by_name[time_name].excluded_keys:
                positions[time_name] = keys.index(time_key)
            continue
        is_paired = keys[positions[time_name]] == time_key or date_key == expand_key(date_name)
        is_fixed = (
            is_paired
            or columns_by_name[date_name].override_name
            or keys[positions[time_name]] == "time"
        )
        cells = [cell for row in sample if (cell := row[positions[time_name]])]
        if not is_fixed and 2 * sum(bool(_HAS_DATE.search(cell)) for cell in cells) > len(cells):
            positions[date_name] = positions.pop(time_name)
    return replace(layout, positions=positions)
