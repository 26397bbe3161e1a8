"""Write an output atomically, replacing only an earlier output of the same kind."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.paths import is_present, is_write_protected
from pyrepurpose.warehouse.replacement import lock_for_replacement
from pyrepurpose.warehouse.sql import Connection, fetch_column, fetch_scalar

_RESERVED_SUFFIXES = ("wal", "lock", "pyrepurpose-work")


@contextmanager
def open_output_path(
    connection: Connection,
    path: Path,
    is_earlier_output: Callable[[Path], bool],
    *,
    is_directory: bool = False,
) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` unless the block raises.

    Args:
        connection: From `open_read_only`. Its database and loaded inputs are never replaced.
        path: The destination. A symbolic link is followed and preserved.
        is_earlier_output: Returns whether an existing, non-empty destination may be replaced.
            It must return False if the user has added content.
        is_directory: Whether the output is a directory. If so, the yielded directory exists.

    Raises:
        UserError: If `path` must not be replaced, before or after the block.
    """
    target = path.resolve()
    query = "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"
    database_path = Path(fetch_scalar(connection, query))
    input_paths = [
        *map(Path, fetch_column(connection, "SELECT DISTINCT path FROM meta.input_file"))
    ]

    def validate_target() -> None:
        if reason := _get_rejection_reason(
            target, database_path, input_paths, is_earlier_output, is_directory
        ):
            raise UserError(f"{path} {reason}. Nothing was written. Choose another output path.")

    validate_target()
    with lock_for_replacement(target) as work_directory:
        temp_path = work_directory / "output"
        if is_directory:
            temp_path.mkdir()
        yield temp_path
        validate_target()  # the destination may have changed during the write
        if target_exists := is_present(target):
            shutil.copymode(target, temp_path)
        if is_directory and target_exists:
            _replace_directory(temp_path, target, work_directory / "backup")
        else:
            temp_path.replace(target)


def _get_rejection_reason(
    target: Path,
    database_path: Path,
    input_paths: list[Path],
    is_earlier_output: Callable[[Path], bool],
    is_directory: bool,
) -> str | None:
    """Return why `target` must not be written, as the predicate of a sentence, or None."""
    verb = "contains" if target.is_dir() else "is"
    if _is_or_contains(target, database_path):
        return f"{verb} the database"
    if target in [Path(f"{database_path}.{suffix}") for suffix in _RESERVED_SUFFIXES]:
        return "is a name that the database needs"
    if not target.parent.is_dir():
        return "is in a directory that does not exist"
    if not is_present(target):
        return None
    if any(_is_or_contains(target, input_path) for input_path in input_paths):
        return f"{verb} a loaded input"
    if not (target.is_dir() if is_directory else target.is_file()):
        return f"exists and is not a {'directory' if is_directory else 'regular file'}"
    if is_directory and target == Path.cwd():
        return "is the working directory"
    is_empty = not any(target.iterdir()) if is_directory else target.stat().st_size == 0
    if not is_empty and not is_earlier_output(target):
        return "exists, and is not this command's earlier output as it was written"
    if any(map(is_write_protected, [target, *(target.iterdir() if is_directory else ())])):
        return "is write-protected"
    return None


def _is_or_contains(target: Path, path: Path) -> bool:
    """Compare by inode too, which detects hard links and case-insensitive file systems."""
    try:
        return path.is_relative_to(target) or target.samefile(path)
    except OSError:  # either path may be missing or inaccessible
        return False


def _replace_directory(source: Path, target: Path, backup_path: Path) -> None:
    """Rename `source` to `target`. Restore `target` from `backup_path` if that fails."""
    try:
        target.rename(backup_path)
        source.rename(target)
    finally:
        if not target.exists():
            backup_path.rename(target)
