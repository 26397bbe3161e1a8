"""Upgrade a database: apply migrations, then install views, bundled terms and settings."""

import hashlib
import logging
import re
from functools import cache
from pathlib import Path

from pyrepurpose import __version__
from pyrepurpose.core.errors import UserError
from pyrepurpose.core.resources import (
    DATA_DIRECTORY,
    MIGRATION_DIRECTORY,
    PACKAGE_DIRECTORY,
    SQL_DIRECTORY,
)
from pyrepurpose.warehouse import outdated, settings
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    execute,
    fetch_rows,
    fetch_scalar,
    run_script,
)
from pyrepurpose.warehouse.tables import insert_rows

logger = logging.getLogger(__name__)

SCHEMAS = ("ehr", "knowledge", "meta", "model", "nhanes", "paper", "results", "vocab")
# Group 1 is a token: a string literal, a quoted identifier, a word or a symbol. Comments have none.
_SQL_TOKEN = re.compile(r"""--[^\n]*|/\*.*?\*/|('(?:[^']|'')*'|"(?:[^"]|"")*"|\w+|\S)""", re.DOTALL)


def list_migrations() -> dict[int, Path]:
    """Return the path of each migration by its number, in order."""
    return {
        int(path.name.split("_")[0]): path for path in sorted(MIGRATION_DIRECTORY.glob("*.sql"))
    }


def compute_checksum(sql: str) -> str:
    """Return the SHA-256 of the tokens of `sql`, without `COMMENT ON` statements."""
    statements: list[list[str]] = [[]]
    for token in filter(None, _SQL_TOKEN.findall(sql)):
        if token == ";":
            statements.append([])
        else:
            statements[-1].append(token)
    lines = (" ".join(tokens) for tokens in statements if tokens and tokens[0].upper() != "COMMENT")
    return hashlib.sha256(";".join(lines).encode()).hexdigest()


def list_tables() -> set[str]:
    """Return the tables that the migrations create, which excludes those of analysts."""
    from pyrepurpose.warehouse.definitions import parse_created_tables

    sources = (path.read_text(encoding="utf-8") for path in list_migrations().values())
    return {table for sql in sources for table in parse_created_tables(sql)}


@cache
def compute_definitions_hash() -> str:
    """Return the SHA-256 of the views, data files and settings that a database is given."""
    files = sorted(
        [
            *SQL_DIRECTORY.glob("views/*/*.sql"),
            *DATA_DIRECTORY.glob("*/*"),
            *PACKAGE_DIRECTORY.glob("warehouse/settings/*.py"),
        ]
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def fetch_applied_migrations(connection: Connection, path: Path) -> set[int]:
    """Return the migration numbers of `path`. Raise for a foreign, newer or mismatched file."""
    has_migration_table = fetch_scalar(
        connection,
        "SELECT count(*) = 1 FROM duckdb_columns() WHERE database_name = current_database() "
        "AND (schema_name, table_name, column_name) = ('meta', 'migration', 'pyrepurpose_version')",
    )
    if not has_migration_table:
        raise UserError(
            f"{path} is a DuckDB file, but not a pyrepurpose database, so it was left untouched. "
            "Name another file with --db."
        )
    records = fetch_rows(connection, "FROM meta.migration")
    applied = {number: version for number, _, version, *_ in records}
    if unknown := applied.keys() - list_migrations().keys():
        raise UserError(
            f"{path} is newer than this program: pyrepurpose {applied[max(unknown)]} gave it "
            f"format {max(unknown)}, and version {__version__} knows formats up to "
            f"{max(list_migrations())}. It was left untouched. Upgrade pyrepurpose."
        )
    for number, name, version, *checksum in records:  # format 10 has no checksum column
        if checksum and checksum[0] != _read_checksum(list_migrations()[number]):
            raise UserError(
                f"{path} has a different checksum for migration {name}, applied by pyrepurpose "
                f"{version}, than this program. It was left untouched. Use the program that wrote "
                "it, or load the inputs into a new file."
            )
    return set(applied)


def _read_checksum(migration_path: Path) -> str:
    return compute_checksum(migration_path.read_text(encoding="utf-8"))


def is_current(connection: Connection, path: Path) -> bool:
    """Return whether the database at `path` needs no upgrade."""
    return fetch_applied_migrations(
        connection, path
    ) == list_migrations().keys() and _has_definitions(connection)


def upgrade_database(connection: Connection, applied: set[int]) -> None:
    """Apply the migrations that are not in `applied`, and install the current definitions."""
    if applied == list_migrations().keys() and _has_definitions(connection):
        return
    from pyrepurpose.warehouse.definitions import (
        append_comment_statements,  # sqlglot is slow to import
    )

    pending = {number: path for number, path in list_migrations().items() if number not in applied}
    for path in pending.values():
        connection.begin()
        execute(connection, append_comment_statements(path.read_text(encoding="utf-8")))
        connection.commit()
    connection.begin()
    _record_migrations(connection)
    _install_views(connection)
    connection.commit()
    install_bundled_rows(connection)
    run_script(connection, "warehouse/rename_bundled_diseases")
    _install_settings(connection)
    if applied and pending:
        outdated.mark_results_stale(connection)
    execute(connection, "DELETE FROM meta.definitions")
    insert_rows(connection, "meta.definitions", [(compute_definitions_hash(),)])


def _record_migrations(connection: Connection) -> None:
    versions = dict(
        fetch_rows(connection, "SELECT number, pyrepurpose_version FROM meta.migration")
    )
    execute(connection, "DELETE FROM meta.migration")
    insert_rows(
        connection,
        "meta.migration",
        (
            (number, path.stem, versions.get(number, __version__), _read_checksum(path))
            for number, path in list_migrations().items()
        ),
    )


def _install_settings(connection: Connection) -> None:
    """Keep the values that the user set, and report each value that follows a changed default."""
    query = "SELECT key, value FROM meta.setting WHERE value = default_value ORDER BY key"
    previous_defaults = dict(fetch_rows(connection, query))
    settings.store_settings(connection)
    for key, value in fetch_rows(connection, query):
        if (previous := previous_defaults.get(key, value)) != value:
            logger.warning(
                f"The default of {key} changed from {previous} to {value}. To keep the earlier "
                f"value, run `pyrepurpose refresh --set {key}={previous}`."
            )


def _has_definitions(connection: Connection) -> bool:
    return (
        fetch_scalar(connection, "SELECT definitions_hash FROM meta.definitions")
        == compute_definitions_hash()
    )


def _install_views(connection: Connection) -> None:
    """Replace the views that `meta.view_input` lists. Analysts' views are unchanged."""
    from pyrepurpose.warehouse.definitions import load_views

    for (name,) in fetch_rows(connection, "SELECT DISTINCT view_name FROM meta.view_input"):
        execute(connection, "DROP VIEW IF EXISTS $view", view=Sql(name))
    execute(connection, "DELETE FROM meta.view_input")
    inputs = []
    for view in load_views().values():
        execute(connection, view.sql)
        inputs += [(view.name, "sql", view.sql_hash)]
        inputs += [(view.name, "relation", name) for name in sorted(view.relations)]
        inputs += [(view.name, "setting", key) for key in sorted(view.settings)]
    insert_rows(connection, "meta.view_input", inputs)


def install_bundled_rows(connection: Connection) -> None:
    """Fill each table from `data/<schema>/<table>.csv`, keeping the user's rows."""
    for path in sorted(DATA_DIRECTORY.glob("*/*.csv")):
        if path.parent.name in SCHEMAS:
            table = Sql(f"{path.parent.name}.{path.stem}")
            run_script(connection, "warehouse/install_bundled_rows", table=table, path=path)
