"""Read table names and column types from DuckDB's catalog."""

from pyrepurpose.warehouse.sql import Connection, Sql, fetch_column, fetch_rows


def list_tables(connection: Connection, database_name: str | None = None) -> list[str]:
    """Return the sorted `schema.table` names of `database_name`, by default the current one."""
    query = """
        SELECT schema_name || '.' || table_name FROM duckdb_tables()
        WHERE database_name = coalesce($database_name, current_database()) ORDER BY 1"""
    return fetch_column(connection, query, database_name=database_name)


def fetch_column_types(connection: Connection, relation: Sql) -> dict[str, str]:
    """Map each column of `relation`, a table name or a query, to its type, in column order."""
    rows = fetch_rows(connection, "DESCRIBE $relation", relation=relation)
    return {name: data_type for name, data_type, *_ in rows}
