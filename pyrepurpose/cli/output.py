"""Print result sets as an aligned table, CSV or JSON."""

import csv
import json
import logging
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, Literal

from pyrepurpose.api import ResultSet, caveat_logger
from pyrepurpose.core.formulas import escape_formula
from pyrepurpose.core.text import replace_control_characters

logger = logging.getLogger(__name__)

RowFormat = Literal["table", "csv", "json"]


def print_rows(result: ResultSet, row_format: RowFormat) -> None:
    """Print `result` to standard output, without its title."""
    if row_format == "json":
        _print_json(_to_json_records(result))
    elif row_format == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows(map(_format_csv_cell, row) for row in [result.column_names, *result.rows])
    else:
        _print_table(result)


def print_sections(sections: Mapping[str, ResultSet], row_format: RowFormat) -> None:
    """Print `sections` as one JSON object, or the non-empty ones separated by blank lines."""
    if row_format == "json":
        _print_json({key: _to_json_records(section) for key, section in sections.items()})
        return
    for index, section in enumerate(section for section in sections.values() if section.rows):
        if index:
            print()
        if section.title and row_format == "table":
            print(replace_control_characters(section.title))
        elif section.title:  # standard output stays valid CSV
            logger.info(section.title)
        print_rows(section, row_format)


@contextmanager
def defer_caveats() -> Iterator[None]:
    """Buffer the caveats that the block logs, and emit them after the rows that it prints."""
    records: list[logging.LogRecord] = []

    def collect_record(record: logging.LogRecord) -> bool:
        records.append(record)
        return False

    caveat_logger.addFilter(collect_record)
    try:
        yield
    finally:
        caveat_logger.removeFilter(collect_record)
    for record in records:
        caveat_logger.handle(record)


def _to_json_records(result: ResultSet) -> list[dict[str, Any]]:
    keys = _deduplicate_names(result.column_names)
    return [dict(zip(keys, map(_to_json_value, row), strict=True)) for row in result.rows]


def _deduplicate_names(column_names: Sequence[str]) -> list[str]:
    """Give each repeated name the first unused suffix of `_1`, `_2` and so on."""
    keys: list[str] = []
    for name in column_names:
        key, suffix = name, 0
        while key in keys or (suffix and key in column_names):
            suffix += 1
            key = f"{name}_{suffix}"
        keys.append(key)
    return keys


def _to_json_value(cell: Any) -> Any:
    if isinstance(cell, float | Decimal):
        return float(cell) if math.isfinite(cell) else None
    return cell


def _print_json(document: object) -> None:
    print(json.dumps(document, indent=1, default=str))


def _format_csv_cell(cell: Any) -> Any:
    return escape_formula(replace_control_characters(cell)) if isinstance(cell, str) else cell


def _print_table(result: ResultSet) -> None:
    lines = [list(map(_format_table_cell, row)) for row in [result.column_names, *result.rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    aligners = [
        str.rjust if any(_is_number(row[index]) for row in result.rows) else str.ljust
        for index in range(len(widths))
    ]
    for line in lines:
        cells = zip(aligners, line, widths, strict=True)
        print("  ".join(align(text, width) for align, text, width in cells).rstrip())


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | float | Decimal) and not isinstance(cell, bool)


def _format_table_cell(cell: Any) -> str:
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):  # adding 0.0 turns -0.0 into 0.0
        return f"{cell + 0.0:.0f}" if 1e4 <= abs(cell) < 1e15 else f"{cell + 0.0:.4g}"
    return replace_control_characters(str(cell))
