"""Detect the compression format of a file, and open its decompressed content."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from compression import zstd
from pathlib import Path
from typing import IO, Any

from pyrepurpose.core.errors import UserError

SUFFIX_PATTERN = r"\.(?:gz|bz2|xz|zst|zip)"
# What the decompressors raise on damaged, truncated or encrypted input.
ERRORS = (
    EOFError,
    OSError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
)
_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\x00",
    "Zstandard": rb"\x28\xb5\x2f\xfd",
    "zip": rb"PK\x03\x04",
}
_OPENERS: dict[str, Any] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "Zstandard": zstd.open,
}


def get_compression(path: Path) -> str | None:
    """Return the name of the compression format that the file's signature declares, if any."""
    with path.open("rb") as file:
        head = file.read(10)
    return next((name for name, pattern in _SIGNATURES.items() if re.match(pattern, head)), None)


def open_content(path: Path, file: IO[bytes], compression: str | None) -> IO[bytes]:
    """Return the decompressed stream of `file`, which is `path` opened for reading."""
    if compression != "zip":
        return _OPENERS[compression](file) if compression else file
    archive = zipfile.ZipFile(file)
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not member.filename.startswith("__MACOSX")
    ]
    if len(members) != 1:
        raise UserError(f"{path} is a zip archive of {len(members)} files. Unpack it first.")
    return archive.open(members[0])
