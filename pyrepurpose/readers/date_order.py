"""Infer the order of day, month and year in one file, from `timestamp_candidate`."""

from typing import Literal

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.privacy import mask_cell
from pyrepurpose.readers.numbers import MAJORITY_RATIO
from pyrepurpose.warehouse.sql import Connection, fetch_rows, run_script

type DateOrder = Literal["day-first", "month-first", "year-first"]


def validate_date_order(connection: Connection, location: str, order: DateOrder) -> None:
    """Raise if another order parses more of the file's dates than `order` does."""
    ((day_count, month_count, year_count),) = fetch_rows(
        connection,
        "SELECT count(day_first), count(month_first), count(year_first) FROM timestamp_candidate",
    )
    counts = {"day-first": day_count, "month-first": month_count, "year-first": year_count}
    best_order = max(counts, key=counts.__getitem__)
    # A mistyped day is a valid year, so a few such dates are no contradiction.
    tolerance = counts[order] / MAJORITY_RATIO if "year-first" in (order, best_order) else 0
    if counts[best_order] > counts[order] + tolerance:
        raise UserError(
            f"{location}: its dates are {best_order}, which contradicts --dates {order}. "
            "Change the option or leave it out."
        )


def infer_date_order(connection: Connection, location: str) -> DateOrder:
    """Return the order that the file's dates establish. Raise if they are ambiguous."""
    groups = run_script(connection, "readers/count_date_orders").fetchall()
    counts = {evidence: row_count for evidence, row_count, _ in groups}
    shapes = {evidence: mask_cell(example) for evidence, _, example in groups}
    year_first, year_last = counts.get("year first", 0), counts.get("year last", 0)
    ambiguous_count = counts.get("year ambiguous", 0)
    if year_first > MAJORITY_RATIO * year_last and MAJORITY_RATIO * year_first > ambiguous_count:
        return "year-first"
    if ambiguous_count > MAJORITY_RATIO * max(year_last - year_first, 0):
        raise UserError(
            f"{location}: dates of the shape '{shapes['year ambiguous']}' are ambiguous, because "
            "the two-digit year could be first or last. Add --dates day-first, "
            "--dates month-first or --dates year-first."
        )
    day_first, month_first = counts.get("day first", 0), counts.get("month first", 0)
    if day_first > MAJORITY_RATIO * month_first:
        return "day-first"
    if month_first > MAJORITY_RATIO * day_first or not (day_first or "day ambiguous" in counts):
        return "month-first"
    if day_first:
        raise UserError(
            f"{location}: {day_first:,} dates can only be day-first and {month_first:,} only "
            "month-first. Export them all as YYYY-MM-DD."
        )
    raise UserError(
        f"{location}: dates of the shape '{shapes['day ambiguous']}' could be day-first or "
        "month-first throughout. Add --dates day-first or --dates month-first."
    )
