"""Read SAS transport (XPT) files, optionally gzipped, and detect truncation."""

import io
from pathlib import Path
from typing import Any

import pyreadstat
from numpy.typing import NDArray

from pyrepurpose.core.errors import UserError
from pyrepurpose.readers.text import read_chunks

MAX_BYTES = 1 << 30  # decompressed; the largest file of results or answers has about 20 MB
DOWNLOAD_HINT = (
    "Download it again with `pyrepurpose fetch nhanes`, or move it out of the directory."
)
_RECORD_BYTES = 80  # the format is a sequence of fixed-length records, which rows may span
_LIBRARY_HEADER = b"HEADER RECORD*******LIB"
_OBSERVATION_HEADER = b"HEADER RECORD*******OBS"  # the last record before the rows


def read_variable_labels(path: Path) -> dict[str, str | None]:
    """Return each variable's label by name. Only the first chunk of the file is read."""
    header = _extract_header(path, next(read_chunks(path), b""))
    return dict(_parse_xport(path, header, metadataonly=True)[1].column_names_to_labels)


def read_columns(path: Path, column_names: list[str]) -> dict[str, NDArray[Any]]:
    """Return the values of each of `column_names`, which are case-sensitive."""
    frame, _ = _parse_xport(path, read_validated_bytes(path), usecols=column_names)
    return {name: frame[name].to_numpy() for name in column_names}


def read_validated_bytes(path: Path) -> bytes:
    """Return the decompressed content, or raise `UserError` if it is invalid or truncated.

    The format stores no row count, but a complete file ends with a full row and blank padding.
    """
    buffer = io.BytesIO()
    for chunk in read_chunks(path):
        buffer.write(chunk)
        if buffer.tell() > MAX_BYTES:
            raise UserError(
                f"{path} is over the limit of {MAX_BYTES:,} bytes for a survey file. "
                "Move it out of the directory."
            )
    content = buffer.getvalue()
    header = _extract_header(path, content)
    _, metadata = _parse_xport(path, header, metadataonly=True)
    row_bytes = sum(metadata.variable_storage_width.values())
    row_count, padding_bytes = divmod(len(content) - len(header), max(row_bytes, 1))
    padding = content[len(content) - padding_bytes :]
    is_padding_valid = padding_bytes < _RECORD_BYTES and not padding.strip(b" \0")
    if not row_count or len(content) % _RECORD_BYTES or not is_padding_valid:
        raise UserError(f"{path} is truncated after {row_count:,} rows. {DOWNLOAD_HINT}")
    return content


def has_trailing_padding(path: Path) -> bool:
    """Return whether the file ends with padding, which proves that it is complete.

    A complete file has none if its last row ends at a record boundary.
    """
    return read_validated_bytes(path).endswith(b" " * 4)


def _extract_header(path: Path, content: bytes) -> bytes:
    if not content:
        raise UserError(f"{path} is empty. {DOWNLOAD_HINT}")
    if content[:200].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise UserError(
            f"{path} is an HTML web page, not a SAS transport file; CDC returns one for an "
            f"unknown URL. {DOWNLOAD_HINT}"
        )
    if not content.startswith(_LIBRARY_HEADER[: len(content)]):
        raise UserError(f"{path} is not a SAS transport (XPT) file. {DOWNLOAD_HINT}")
    offset = content.find(_OBSERVATION_HEADER)
    if offset < 0 or offset + _RECORD_BYTES > len(content):
        raise UserError(f"{path} is truncated in its header. {DOWNLOAD_HINT}")
    return content[: offset + _RECORD_BYTES]


def _parse_xport(path: Path, content: bytes, **options: Any) -> Any:
    try:
        return pyreadstat.read_xport(
            io.BytesIO(content),
            encoding="windows-1252",
            disable_datetime_conversion=True,
            **options,
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
        raise UserError(
            f"{path} is a corrupt SAS transport file ({error}). {DOWNLOAD_HINT}"
        ) from None
