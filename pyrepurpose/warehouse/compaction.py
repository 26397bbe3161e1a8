"""Rewrite a database so that its file holds only live data.

Deleted rows otherwise stay in freed blocks, shared blocks and column statistics.
"""

from pathlib import Path

import duckdb

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.warehouse.sql import Connection, execute, fetch_scalar


def request_compaction(connection: Connection) -> None:
    """Make the enclosing `open_for_write` block compact the file before it commits."""
    execute(connection, "SET VARIABLE needs_compaction = true")


def is_compaction_requested(connection: Connection) -> bool:
    """Return whether `request_compaction` was called on `connection`."""
    return bool(fetch_scalar(connection, "SELECT getvariable('needs_compaction')"))


def compact_database(path: Path, limits: ResourceLimits) -> None:
    """Replace the closed database at `path`, keeping its catalog, row order and storage version."""
    compacted_path = path.with_name("compacted.duckdb")
    config = limits.get_duckdb_config() | {"temp_directory": str(path.with_name("spill"))}
    with duckdb.connect(config=config) as connection:
        execute(connection, "SET enable_progress_bar = false")
        execute(connection, "ATTACH $path AS original (READ_ONLY)", path=path)
        storage_version = fetch_scalar(
            connection,
            "SELECT regexp_extract(tags['storage_version'], 'v[0-9.]+') FROM duckdb_databases() "
            "WHERE database_name = 'original'",
        )
        execute(
            connection,
            "ATTACH $path AS compacted (STORAGE_VERSION $version, RECOVERY_MODE 'no_wal_writes')",
            path=compacted_path,
            version=storage_version,
        )
        try:
            execute(connection, "COPY FROM DATABASE original TO compacted")
        except duckdb.ProgrammingError, duckdb.ConstraintException:
            raise UserError(
                "Erasing the earlier records rewrites the database, and DuckDB cannot copy a table "
                "that was added to it. Remove self-referencing foreign keys and column defaults "
                "that call macros, and try again."
            ) from None
        execute(connection, "CHECKPOINT compacted")
    compacted_path.replace(path)
