"""Replace a file atomically: lock it, build the new version in a work directory, and rename."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pyrepurpose.core.errors import UserError

OWNER_ONLY_MODE = 0o600


@contextmanager
def lock_for_replacement(path: Path) -> Iterator[Path]:
    """Take the writer lock of `path`, and yield an owner-only work directory on its file system."""
    with _hold_writer_lock(path), _create_work_directory(path) as directory:
        yield directory


def copy_permissions(original_path: Path, new_path: Path) -> None:
    """Give `new_path` the mode, access control list, group and owner of `original_path`."""
    original_stat = original_path.stat()
    shutil.copystat(original_path, new_path)
    os.utime(new_path)
    if hasattr(os, "chown"):
        try:
            os.chown(new_path, -1, original_stat.st_gid)
        except PermissionError:  # another group must not get the original group's permissions
            new_path.chmod(stat.S_IMODE(original_stat.st_mode) & ~stat.S_IRWXG)
        with suppress(PermissionError):
            os.chown(new_path, original_stat.st_uid, -1)


@contextmanager
def _hold_writer_lock(path: Path) -> Iterator[None]:
    """The operating system releases this lock when its process exits."""
    from filelock import FileLock, Timeout

    lock = FileLock(f"{path}.lock", blocking=False, mode=OWNER_ONLY_MODE)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(
            f"Another pyrepurpose command is writing to {path}. Wait for it to end and try again."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


@contextmanager
def _create_work_directory(path: Path) -> Iterator[Path]:
    directory = Path(f"{path}.pyrepurpose-work")
    if "?" in str(path):  # DuckDB parses the rest as a query string, and cannot write below it
        parent = next(parent for parent in path.parents if "?" not in str(parent))
        directory = parent / f"{hashlib.sha256(bytes(path)).hexdigest()[:16]}.pyrepurpose-work"
    shutil.rmtree(directory, ignore_errors=True)  # a killed command can leave one
    directory.mkdir(mode=0o700)
    try:
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)
