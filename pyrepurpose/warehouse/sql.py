"""Execute SQL with `$name` parameters.

Values are rendered as literals here, not bound by DuckDB. Its binding imports pandas, which would
double the latency of a query command, and it does not support scripts, views or `COPY` targets.
"""

import re
from collections.abc import Iterable
from datetime import date
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any

import duckdb

from pyrepurpose.core.resources import SQL_DIRECTORY

type Connection = duckdb.DuckDBPyConnection

# Comments, string literals and quoted identifiers match first, so a `$` in them is no parameter.
_TOKEN = re.compile(r"""--[^\n]*|'[^']*'|"[^"]*"|\$(?P<parameter>[a-z_]\w*)""")


class Sql(str):
    """SQL text that `bind_parameters` inserts verbatim. Never construct one from user input."""

    __slots__ = ()


def read_sql_script(name: str) -> Sql:
    """Return the text of `sql/scripts/<name>.sql`."""
    return Sql((SQL_DIRECTORY / "scripts" / f"{name}.sql").read_text(encoding="utf-8"))


def quote_identifier(name: str) -> Sql:
    """Return `name` as one quoted identifier."""
    return Sql('"' + name.replace('"', '""') + '"')


def join_sql(fragments: Iterable[Sql], separator: str = ", ") -> Sql:
    """Concatenate `fragments` with `separator`, such as a select list or a `UNION ALL`."""
    return Sql(separator.join(fragments))


def bind_parameters(sql: str, /, **parameters: object) -> Sql:
    """Replace each `$name` in `sql` by the literal of `parameters[name]`.

    A value is None, a bool, number, string, path, date or an iterable of these, which becomes a
    list. An `Sql` value is inserted verbatim: use it for identifiers and subqueries.
    """

    def replace_token(token: re.Match[str]) -> str:
        name = token["parameter"]
        return _format_literal(parameters[name]) if name else token[0]

    return Sql(_TOKEN.sub(replace_token, sql) if parameters else sql)


def execute(connection: Connection, sql: str, /, **parameters: object) -> Connection:
    """Run one or more statements. Returns `connection`, positioned on the last result."""
    return connection.execute(bind_parameters(sql, **parameters))


def run_script(connection: Connection, name: str, /, **parameters: object) -> Connection:
    """Run `sql/scripts/<name>.sql`. Returns `connection`, positioned on the last result."""
    return execute(connection, read_sql_script(name), **parameters)


def install_macros(connection: Connection, name: str) -> None:
    """Create the temporary macros of `sql/macros/<name>.sql`."""
    execute(connection, (SQL_DIRECTORY / "macros" / f"{name}.sql").read_text(encoding="utf-8"))


def fetch_rows(connection: Connection, sql: str, /, **parameters: object) -> list[tuple[Any, ...]]:
    """Return all rows of the query `sql`."""
    return execute(connection, sql, **parameters).fetchall()


def fetch_column(connection: Connection, sql: str, /, **parameters: object) -> list[Any]:
    """Return the first column of the query `sql`."""
    return [row[0] for row in fetch_rows(connection, sql, **parameters)]


def fetch_scalar(connection: Connection, sql: str, /, **parameters: object) -> Any:
    """Return the first value of the query `sql`, or None if it has no rows."""
    return next(iter(fetch_column(connection, sql, **parameters)), None)


def create_relation(
    connection: Connection, sql: str, /, **parameters: object
) -> duckdb.DuckDBPyRelation:
    """Return the query `sql` unexecuted. Its Arrow export avoids the copy that `execute` makes."""
    return connection.sql(bind_parameters(sql, **parameters))


def has_rows(connection: Connection, relation: str, /, **parameters: object) -> bool:
    """Return whether `relation`, a FROM clause with an optional WHERE clause, has any row."""
    return bool(fetch_rows(connection, f"SELECT 1 FROM {relation} LIMIT 1", **parameters))


def _format_literal(value: object) -> str:
    match value:
        case Sql():
            return value
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case Integral():
            return f"({value})" if int(value) < 0 else str(value)
        case Real():
            return f"CAST('{float(value)!r}' AS DOUBLE)"
        case str() if "\0" in value:  # the parser would stop at a NUL character
            return f"concat_ws(chr(0), {', '.join(map(_format_literal, value.split('\0')))})"
        case str() | PurePath() | date():
            return "'" + str(value).replace("'", "''") + "'"
        case Iterable() if not isinstance(value, bytes):
            return f"[{', '.join(map(_format_literal, value))}]"
    raise TypeError(f"Cannot bind a value of type {type(value).__name__}.")
