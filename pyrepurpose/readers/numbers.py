"""Infer the decimal separator of a column. `sql/macros/numbers.sql` parses the numbers."""

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.privacy import mask_cell
from pyrepurpose.warehouse.sql import Connection, Sql, run_script

# A format resolves the ambiguous cells if it is this many times as frequent as the alternative.
MAJORITY_RATIO = 20


def infer_decimal_separator(
    connection: Connection, numbers: Sql, location: str, cell_separator: str, fix: str
) -> str:
    """Return "." or ",". Raise if numbers such as `1,234` remain ambiguous.

    Args:
        connection: A connection with the `numbers` macros.
        numbers: A query with the columns `normalized` and `row_count`.
        location: The file and column, for the error message.
        cell_separator: The separator of the file. A semicolon suggests a decimal comma.
        fix: The last sentence of the error message.
    """
    groups = run_script(connection, "readers/count_decimal_separators", numbers=numbers).fetchall()
    counts = {separator: row_count for separator, row_count, _ in groups}
    point_count, comma_count = counts.get(".", 0), counts.get(",", 0)
    ambiguous_cell = next((cell for separator, _, cell in groups if separator == "either"), None)
    if comma_count > MAJORITY_RATIO * point_count:
        return ","
    if ambiguous_cell is None or point_count > MAJORITY_RATIO * comma_count:
        return "."
    if not comma_count and "," not in ambiguous_cell and cell_separator != ";":
        return "."
    raise UserError(
        f"{location}: ambiguous separator in numbers of the shape '{mask_cell(ambiguous_cell)}'. "
        f"It could be a decimal mark or a thousands separator. {fix}"
    )
