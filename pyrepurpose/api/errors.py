"""Translate errors of the operating system and DuckDB into messages without patient data."""

from collections.abc import Callable
from pathlib import Path

from pyrepurpose.core.errors import UserError


class FileSnapshot:
    """The inode, size and modification time of the database `path` before an operation."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._initial_version = self._read_version()

    def has_changed(self) -> bool:
        """Return whether the file was created, replaced or modified since the snapshot."""
        return self._read_version() != self._initial_version

    def describe_state(self) -> str:
        """Return the sentence of an error message that says whether the database changed."""
        if self.has_changed():
            return "The database was updated before this error; `status` shows its state."
        return "The database is unchanged."

    def _read_version(self) -> tuple[int, int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns


def call_translating_errors[Result](operation: Callable[[], Result], path: Path) -> Result:
    """Return `operation()`, which uses the database `path`. Raise its failures as `UserError`.

    The error has no `__cause__` or `__context__`, since the original can quote a patient's value.
    Any other exception is a bug or an interrupt, and keeps its type and traceback.
    """
    snapshot = FileSnapshot(path)
    try:
        return operation()
    except UserError as error:
        if snapshot.has_changed():
            error.args = (f"{error} {snapshot.describe_state()}",)
        error.__cause__ = error.__context__ = None
        raise
    except Exception as error:
        description = describe_system_error(error)
        if description is None:
            _remove_data_errors(error)
            raise
    # Inside the handler, `raise ... from None` would hide the context but still store it.
    raise UserError(f"{description} {snapshot.describe_state()}")


def describe_system_error(error: Exception) -> str | None:
    """Return the message for an I/O, memory or data `error`, or None if it is none of these."""
    import duckdb

    if isinstance(error, OSError):
        location = f"{error.filename}: " if error.filename else ""
        return f"{location}{error.strerror or error}."
    if isinstance(error, MemoryError | duckdb.OutOfMemoryException):
        return "Out of memory or disk space. Raise --memory or lower --threads."
    if isinstance(error, duckdb.IOException | duckdb.FatalException | duckdb.TransactionException):
        return f"{str(error).splitlines()[0]}."
    if _is_data_error(error):
        return (
            f"A value could not be read ({type(error).__name__}); it is not shown, because it may "
            "belong to a patient. Check the input's format."
        )
    return None


def _is_data_error(error: BaseException) -> bool:
    """Return whether `error` is of a type whose message quotes the offending value or line."""
    import duckdb

    return isinstance(error, duckdb.DataError | duckdb.InvalidInputException)


def _remove_data_errors(error: BaseException) -> None:
    """Remove the data errors from the exception chain of `error`."""
    for attribute in ("__cause__", "__context__"):
        if (linked_error := getattr(error, attribute)) is None:
            continue
        if _is_data_error(linked_error):
            setattr(error, attribute, None)
        else:
            _remove_data_errors(linked_error)
