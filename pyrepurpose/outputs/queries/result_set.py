"""The rows of a query as plain Python values. Importing this module does not import DuckDB."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from pyrepurpose.warehouse.sql import Connection

# Logs the caveats that qualify a result. The command line prints them below the rows.
caveat_logger = logging.getLogger("pyrepurpose.caveats")


@dataclass(frozen=True)
class ResultSet:
    """One table of results.

    Attributes:
        column_names: The name of each column. A user's query may repeat a name.
        column_types: The DuckDB type id of each column, such as "varchar" or "double".
        rows: One tuple per row, with None for NULL.
        title: A caption, if the table is one of several sections.
    """

    column_names: Sequence[str]
    column_types: Sequence[str]
    rows: Sequence[tuple[Any, ...]]
    title: str = ""

    @classmethod
    def from_cursor(cls, cursor: Connection, title: str = "") -> Self:
        """Fetch the pending result of `cursor`, as returned by `execute` or `run_script`."""
        names = [column[0] for column in cursor.description]
        types = [column[1].id for column in cursor.description]
        return cls(names, types, cursor.fetchall(), title)

    @classmethod
    def from_text(
        cls, column_names: Sequence[str], rows: Sequence[tuple[str | None, ...]], title: str = ""
    ) -> Self:
        """Create a table whose columns are all text."""
        return cls(column_names, ["varchar"] * len(column_names), rows, title)

    def get_first_record(self) -> dict[str, Any]:
        """Return the first row by column name. There must be one."""
        return dict(zip(self.column_names, self.rows[0], strict=True))


# Several tables in display order, by their key in a command's JSON output.
type Sections = dict[str, ResultSet]
