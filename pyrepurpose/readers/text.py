"""Read a file's bytes and lines, within the limits on size, decompression and line length."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.paths import is_present
from pyrepurpose.readers import compression

DEFAULT_ENCODING = "utf-8"
MAX_FILE_BYTES = 500 * 10**9
MAX_LINE_CHARACTERS = 16 * 10**6
MAX_EXPANSION = 300  # the compression ratio of records is 5 to 50
UNCHECKED_EXPANSION_BYTES = 256 * 10**6  # allowed at any ratio, as for a matrix of zeros
_CHUNK_BYTES = 1 << 22


def validate_file(path: Path) -> None:
    """Raise unless `path` is a regular file of at most `MAX_FILE_BYTES`."""
    if not path.is_file():
        raise UserError(
            f"{path} is {'not a file' if is_present(path) else 'missing'}. Check the path."
        )
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**9} GB. Split it.")


def has_signature(path: Path, *signatures: bytes) -> bool:
    """Return whether the file starts with one of `signatures`, each of at most 8 bytes."""
    with path.open("rb") as file:
        return file.read(8).startswith(signatures)


def is_compressed(path: Path) -> bool:
    """Return whether the file has the signature of a supported compression format."""
    return compression.get_compression(path) is not None


def validate_expansion(path: Path, unpacked_bytes: int, packed_bytes: int) -> None:
    """Raise if `packed_bytes` of `path` decompress to more than the limit."""
    allowed_bytes = max(UNCHECKED_EXPANSION_BYTES, MAX_EXPANSION * packed_bytes)
    if unpacked_bytes > min(allowed_bytes, MAX_FILE_BYTES):
        raise UserError(
            f"{path} unpacks to more than {MAX_EXPANSION} times its size or "
            f"{MAX_FILE_BYTES // 10**9} GB, which is the limit. If it is genuine, unpack it first."
        )


def read_chunks(path: Path) -> Iterator[bytes]:
    """Yield the content of `path` in chunks, decompressed if it is compressed."""
    validate_file(path)
    method = compression.get_compression(path)
    with path.open("rb") as file:
        try:
            content = compression.open_content(path, file, method)
            for chunk in iter(partial(content.read, _CHUNK_BYTES), b""):
                validate_expansion(path, content.tell(), file.tell())
                yield chunk
        except compression.ERRORS:
            if not method:
                raise
            raise UserError(
                f"{path} is a damaged or cut-off {method} file. Copy it again, or unpack it first."
            ) from None


def read_lines(path: Path, encoding: str = DEFAULT_ENCODING) -> Iterator[str]:
    """Yield the lines with their terminators. Raise at the first invalid byte in `encoding`."""
    line_number = 0
    with io.TextIOWrapper(
        io.BufferedReader(_ChunkStream(read_chunks(path))), encoding, newline=""
    ) as file:
        try:
            for line_number, line in enumerate(
                iter(partial(file.readline, MAX_LINE_CHARACTERS), ""), 1
            ):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise UserError(
                        f"{path}, line {line_number}: longer than the limit of "
                        f"{MAX_LINE_CHARACTERS:,} characters. "
                        "Check that it is the right file and has line ends."
                    )
                if "\0" in line:
                    raise _create_encoding_error(
                        path, line_number, f"{encoding} text (a zero byte)"
                    )
                yield line.removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            # The decoder reads ahead: count the line ends between the last line and the error.
            line_number += error.object[: error.start].decode(encoding, "ignore").count("\n")
            raise _create_encoding_error(path, line_number + 1, f"valid {encoding}") from None


def _create_encoding_error(path: Path, line_number: int, expected: str) -> UserError:
    return UserError(
        f"{path}, line {line_number}: not {expected}. Save the file as UTF-8, or pass a table's "
        "encoding, as in --encoding cp1252 (Excel on Windows) or --encoding utf-16."
    )


class _ChunkStream(io.RawIOBase):
    """A readable binary stream over an iterator of chunks."""

    def __init__(self, source: Iterator[bytes]) -> None:
        self._source, self._chunk = source, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if byte_count := self._chunk.readinto(buffer):
            return byte_count
        self._chunk = io.BytesIO(next(self._source, b""))
        return self._chunk.readinto(buffer)
