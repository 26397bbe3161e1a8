"""Append rows to tables, and hash their content."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pyrepurpose.warehouse.sql import Connection, Sql, execute, fetch_scalar, join_sql


def insert_columns(connection: Connection, table: str, columns: Mapping[str, Any]) -> None:
    """Append `columns`, equally long arrays by column name, to `table`. NaN is stored as NULL."""
    import pyarrow as pa

    arrays = {
        name: values if isinstance(values, pa.Array) else pa.array(values, from_pandas=True)
        for name, values in columns.items()
    }
    connection.register("new_rows", pa.table(arrays))
    execute(connection, "INSERT INTO $table BY NAME FROM new_rows", table=Sql(table))
    connection.unregister("new_rows")


def insert_rows(connection: Connection, table: str, rows: Iterable[Sequence[object]]) -> None:
    """Append `rows`, in the column order of `table`. It avoids importing pyarrow for few rows."""
    if row_list := list(rows):
        execute(
            connection,
            "INSERT INTO $table SELECT $cells "
            """FROM (SELECT unnest(from_json($document, '[["VARCHAR"]]')) AS cells)""",
            table=Sql(table),
            cells=join_sql(Sql(f"cells[{index + 1}]") for index in range(len(row_list[0]))),
            document=json.dumps(row_list, default=str),
        )


def compute_content_hash(connection: Connection, table: str) -> str:
    """Return a hash of the rows of `table` that does not depend on their order."""
    query = "SELECT concat(count(*), ':', sum(hash(*COLUMNS(*)))) FROM $table"
    return str(fetch_scalar(connection, query, table=Sql(table)))
