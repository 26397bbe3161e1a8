"""Predicates on file system paths."""

import os
import stat
from pathlib import Path


def is_present(path: Path) -> bool:
    """Return whether `path` exists. Unlike `Path.exists`, raise on permission and I/O errors."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


def is_write_protected(path: Path) -> bool:
    """Return whether the existing `path` lacks write permission, also for root.

    Renaming over a file ignores its mode, so a writer must check this first.
    """
    return not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def is_duckdb_file(path: Path) -> bool:
    """Return whether the file at `path` has DuckDB's magic bytes."""
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"
