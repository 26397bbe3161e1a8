"""Attribute DuckDB's storage errors to the database file, as opposed to an input file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyrepurpose.core.errors import UserError

_CHECKSUM_MISMATCH = re.compile(r"stored checksum (\d+) in block at location (\d+)")
_SHORT_READ = re.compile(r'Could not read (?:enough|all) bytes from file "(.*)"')


class CorruptDatabaseError(UserError):
    def __init__(self, path: Path, predicate: str = "is") -> None:
        super().__init__(
            f"{path} {predicate} corrupt or truncated. Restore it from a backup, or move it "
            "away and load the inputs again."
        )


@contextmanager
def translate_corruption(path: Path, *copies: Path) -> Iterator[None]:
    """Raise `CorruptDatabaseError` for a checksum or read error in `path` or `copies`."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause:  # loaders and Arrow wrap DuckDB's errors in their own
            if _reports_corruption(str(cause), [path.resolve(), *copies]):
                raise CorruptDatabaseError(path) from None
            cause = cause.__context__
        raise


def _reports_corruption(message: str, paths: list[Path]) -> bool:
    if match := _SHORT_READ.search(message):
        return Path(match[1]) in paths
    if (match := _CHECKSUM_MISMATCH.search(message)) and paths[0].is_file():
        # The message names no file, so look for its stored checksum at its offset in ours.
        with paths[0].open("rb") as file:
            file.seek(int(match[2]))
            return int.from_bytes(file.read(8), "little") == int(match[1])
    return False
