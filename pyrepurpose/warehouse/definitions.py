"""Parse the SQL of tables and views into their names, comments and dependencies."""

import hashlib
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter

import sqlglot
from sqlglot import exp

from pyrepurpose.core.resources import SQL_DIRECTORY
from pyrepurpose.warehouse.sql import Sql, bind_parameters, quote_identifier

SETTINGS_TABLE = "meta.setting"


@dataclass(frozen=True)
class View:
    """One file of `sql/views`."""

    name: str
    sql: str  # the CREATE VIEW statement, then its COMMENT statements
    relations: frozenset[str]  # the tables and views that it reads, except SETTINGS_TABLE
    settings: frozenset[str]  # the keys that it reads from SETTINGS_TABLE

    @property
    def sql_hash(self) -> str:
        """The SHA-256 of `sql`."""
        return hashlib.sha256(self.sql.encode()).hexdigest()


@cache
def load_views() -> dict[str, View]:
    """Return every view by name, in topological order."""
    paths = sorted(SQL_DIRECTORY.glob("views/*/*.sql"))
    views = {view.name: view for view in (_parse_view(path.read_text("utf-8")) for path in paths)}
    graph = {name: sorted(view.relations & views.keys()) for name, view in views.items()}
    return {name: views[name] for name in TopologicalSorter(graph).static_order()}


def get_upstream_views(*names: str) -> list[View]:
    """Return the views in `names` and all views that they read, in topological order."""
    required_names = set(names)
    for name, view in reversed(load_views().items()):
        if name in required_names:
            required_names |= view.relations
    return [view for name, view in load_views().items() if name in required_names]


@cache
def append_comment_statements(sql: str) -> str:
    """Return the migration `sql`, followed by `COMMENT ON` statements for its `--` comments."""
    tables = parse_created_tables(sql).values()
    return _join_statements(sql, *(item for table in tables for item in _build_comments(table)))


def parse_created_tables(sql: str) -> dict[str, exp.Create]:
    """Return each `CREATE TABLE` statement of `sql`, by qualified table name."""
    statements = (node for node in sqlglot.parse(sql, "duckdb") if isinstance(node, exp.Create))
    return {_get_created_name(node): node for node in statements if node.kind == "TABLE"}


def _parse_view(sql: str) -> View:
    statement = sqlglot.parse_one(sql, "duckdb")
    assert isinstance(statement, exp.Create)
    query = statement.expression
    relations = {_get_qualified_name(table) for table in query.find_all(exp.Table) if table.db}
    setting_keys = {
        equality.expression.name
        for equality in query.find_all(exp.EQ)
        if SETTINGS_TABLE in relations
        and equality.this.name == "key"
        and equality.expression.is_string
    }
    return View(
        name=_get_created_name(statement),
        sql=_join_statements(sql, *_build_comments(statement)),
        relations=frozenset(relations - {SETTINGS_TABLE}),
        settings=frozenset(setting_keys),
    )


def _build_comments(statement: exp.Create) -> list[str]:
    name = _get_created_name(statement)
    if statement.kind == "VIEW":
        columns = statement.expression.selects
    else:
        columns = list(statement.this.find_all(exp.ColumnDef))
    comments = [_format_comment(f"{statement.kind} {name}", statement.comments or [])]
    for column in columns:
        if lines := [line for node in column.walk() for line in node.comments or []]:
            target = f"COLUMN {name}.{quote_identifier(column.alias_or_name)}"
            comments.append(_format_comment(target, lines))
    return comments


def _format_comment(target: str, lines: list[str]) -> str:
    text = " ".join(line.strip() for line in lines)
    return bind_parameters("COMMENT ON $target IS $text", target=Sql(target), text=text)


def _get_created_name(statement: exp.Create) -> str:
    return _get_qualified_name(next(statement.this.find_all(exp.Table)))


def _get_qualified_name(table: exp.Table) -> str:
    return f"{table.db}.{table.name}"


def _join_statements(*statements: str) -> str:
    return "\n;\n".join(statements)  # the line break ends a trailing comment
