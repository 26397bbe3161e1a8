"""Open the database. A writer works on a private copy, which then replaces the file."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import duckdb

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import DEFAULT_LIMITS, ResourceLimits
from pyrepurpose.core.paths import is_duckdb_file, is_present, is_write_protected
from pyrepurpose.warehouse.compaction import compact_database, is_compaction_requested
from pyrepurpose.warehouse.corruption import CorruptDatabaseError, translate_corruption
from pyrepurpose.warehouse.migrations import (
    SCHEMAS,
    fetch_applied_migrations,
    is_current,
    upgrade_database,
)
from pyrepurpose.warehouse.replacement import (
    OWNER_ONLY_MODE,
    copy_permissions,
    lock_for_replacement,
)
from pyrepurpose.warehouse.sql import Connection, execute, fetch_scalar

logger = logging.getLogger(__name__)

STORAGE_VERSION = "v1.2.0"  # the oldest DuckDB client that can open the file


@contextmanager
def open_read_only(path: Path, limits: ResourceLimits = DEFAULT_LIMITS) -> Iterator[Connection]:
    """Yield a read-only connection to `path`. A file of an older version is migrated first."""
    if not is_present(path):
        raise UserError(
            f"There is no database at {path}. Create it with a `load` command, try "
            "`pyrepurpose demo`, or name another file with --db."
        )
    with translate_corruption(path), _attach_database(path, limits) as connection:
        if is_current(connection, path):
            yield connection
            return
    if is_write_protected(path):
        raise UserError(
            f"{path} is write-protected, and this version must migrate it before reading it. "
            "Make it writable, or name a writable copy with --db."
        )
    with open_for_write(path, limits):
        pass
    logger.info("Migrated %s to this version of pyrepurpose.", path)
    with translate_corruption(path), _attach_database(path, limits) as connection:
        yield connection


@contextmanager
def open_for_write(path: Path, limits: ResourceLimits = DEFAULT_LIMITS) -> Iterator[Connection]:
    """Yield a connection to a migrated copy, which replaces `path` unless the block raises."""
    path = path.resolve()
    _validate_database_path(path)
    with lock_for_replacement(path) as work_directory, ExitStack() as stack:
        copy_path = work_directory / "warehouse.duckdb"
        stack.enter_context(translate_corruption(path, copy_path))
        applied = _copy_database(path, copy_path, stack, limits) if is_present(path) else set()
        config = limits.get_duckdb_config() | {
            "storage_compatibility_version": STORAGE_VERSION,
            "temp_directory": str(work_directory / "spill"),
        }
        with duckdb.connect(copy_path, config=config) as connection:
            execute(connection, "SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            upgrade_database(connection, applied)
            yield connection
            execute(connection, "CHECKPOINT")  # closing would suppress a full-disk error
            needs_compaction = is_compaction_requested(connection)
        if needs_compaction:
            compact_database(copy_path, limits)
        if is_present(path):
            copy_permissions(path, copy_path)
        else:
            copy_path.chmod(OWNER_ONLY_MODE)
            _get_wal_path(path).unlink(missing_ok=True)  # a deleted database's must not be replayed
        copy_path.replace(path)


def create_temp_directory(connection: Connection) -> Path:
    """Create an owner-only directory that is deleted when `connection`'s block ends."""
    spill_directory = Path(fetch_scalar(connection, "SELECT current_setting('temp_directory')"))
    return Path(tempfile.mkdtemp(dir=spill_directory.parent))


@contextmanager
def _attach_database(
    path: Path, limits: ResourceLimits, *, read_only: bool = True
) -> Iterator[Connection]:
    """Attach `path` under a fixed alias, so that its file name cannot shadow a schema."""
    if not is_duckdb_file(path):
        raise UserError(
            f"{path} is not a DuckDB file, or its header is corrupt. Name another file "
            "with --db, or restore it from a backup."
        )
    with (
        tempfile.TemporaryDirectory(prefix="pyrepurpose-") as spill_directory,
        duckdb.connect(
            config=limits.get_duckdb_config() | {"temp_directory": spill_directory}
        ) as connection,
    ):
        execute(connection, "SET enable_progress_bar = false")
        statement = "ATTACH $path AS warehouse (TYPE duckdb, READ_ONLY $read_only)"
        try:
            execute(connection, statement, path=path.resolve(), read_only=read_only)
        except duckdb.OutOfMemoryException, duckdb.InterruptException:
            raise
        except duckdb.Error as error:
            if "Could not set lock" not in str(error):
                raise CorruptDatabaseError(path, "cannot be opened, and may be") from None
            raise UserError(
                f"Another program has {path} open for writing. Close it there, or open it "
                "read-only, and try again. Nothing was changed."
                if read_only
                else f"{_get_wal_path(path)} holds commits that an interrupted program did not "
                "finish saving. Close every program that has the database open, and try again."
            ) from None
        execute(connection, "USE warehouse")
        yield connection


def _copy_database(
    path: Path, copy_path: Path, stack: ExitStack, limits: ResourceLimits
) -> set[int]:
    """Copy `path` to `copy_path`, and return its applied migrations.

    A read lock stays on `stack`, so that no other program commits before `path` is replaced.
    """
    if is_present(_get_wal_path(path)):
        with _attach_database(path, limits) as connection:
            fetch_applied_migrations(connection, path)
        with _attach_database(path, limits, read_only=False) as connection:
            execute(connection, "CHECKPOINT")
    # Closing any descriptor of the file would release the POSIX lock, so this one outlives it.
    original_file = stack.enter_context(path.open("rb"))
    applied = fetch_applied_migrations(stack.enter_context(_attach_database(path, limits)), path)
    if is_present(_get_wal_path(path)):
        raise UserError(f"Another program wrote to {path} just now. Try again.")
    with copy_path.open("wb") as copy_file:
        shutil.copyfileobj(original_file, copy_file, length=1 << 22)
    copy_path.chmod(OWNER_ONLY_MODE)
    return applied


def _validate_database_path(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise UserError(f"--db must name a file in an existing directory, and {path} is not one.")
    if is_present(path) and is_write_protected(path):
        raise UserError(
            f"{path} is write-protected, so it was not changed. Make it writable, or name another "
            "file with --db."
        )
    if not is_present(path) and path.name.split(".")[0].lower() in SCHEMAS:
        raise UserError(
            f"{path.name} is named like one of the database's schemas, which makes queries "
            "ambiguous in other DuckDB clients. Choose another name with --db."
        )


def _get_wal_path(path: Path) -> Path:
    """Return the write-ahead log's path. DuckDB treats a `?` as the start of a query string."""
    prefix, separator, suffix = str(path.resolve()).partition("?")
    return Path(f"{prefix}.wal{separator}{suffix}")
