"""Download files with progress bars and retries. Each is validated before it is renamed."""

import logging
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from pyrepurpose import __version__
from pyrepurpose.core.errors import UserError
from pyrepurpose.core.progress import show_progress_bar

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 4
INITIAL_BACKOFF_SECONDS = 1.0  # doubles after each attempt
TIMEOUT_SECONDS = 60
MAX_BYTES = 4 << 30
_CHUNK_BYTES = 1 << 18
_RETRYABLE_CLIENT_ERRORS = (408, 425, 429)
_MAX_CONSECUTIVE_UNREACHABLE = 2


@dataclass(frozen=True)
class Download:
    """One file to download.

    Attributes:
        url: An HTTP or HTTPS URL.
        target: The path to store the file at.
        validate: Raises `UserError` if the file at a path is incomplete or has the wrong format.
    """

    url: str
    target: Path
    validate: Callable[[Path], object]


@dataclass(frozen=True)
class DownloadReport:
    """The outcome of `download_files`.

    Attributes:
        downloaded: The files that were transferred.
        present: The files that were skipped because a valid copy exists.
        failed: The error message of each other file.
    """

    downloaded: list[Download]
    present: list[Download]
    failed: dict[Download, str]

    def raise_for_failures(self) -> None:
        """Raise a `UserError` that lists `failed`, unless it is empty."""
        if self.failed:
            lines = "".join(f"\n  {item.url}: {reason}" for item, reason in self.failed.items())
            raise UserError(
                f"{len(self.failed)} of the files could not be downloaded:{lines}\n"
                "Run the command again to retry them; the others are kept."
            )


class _UnreachableServerError(UserError):
    """The server sent no HTTP response."""


def download_files(downloads: Sequence[Download]) -> DownloadReport:
    """Download each of `downloads` whose target is missing or invalid.

    A failed file is reported and does not stop the others. Raises `UserError` if the server is
    unreachable for consecutive files.
    """
    report = DownloadReport([], [], {})
    unreachable_count = 0
    for number, download in enumerate(downloads, 1):
        if _has_valid_target(download):
            report.present.append(download)
            continue
        logger.info(f"[{number}/{len(downloads)}] {download.url}")
        try:
            _download_file(download)
            report.downloaded.append(download)
            unreachable_count = 0
        except UserError as error:
            report.failed[download] = str(error)
            is_unreachable = isinstance(error, _UnreachableServerError)
            unreachable_count = unreachable_count + 1 if is_unreachable else 0
            if unreachable_count == _MAX_CONSECUTIVE_UNREACHABLE:
                raise UserError(
                    f"{download.url}: {error}. Check the network and the HTTPS_PROXY variable, "
                    "then run the command again; the files downloaded so far are kept."
                ) from None
    logger.info(
        f"Downloaded {len(report.downloaded)} files; {len(report.present)} were already present."
    )
    return report


def _has_valid_target(download: Download) -> bool:
    if not download.target.is_file():
        return False
    try:
        download.validate(download.target)
    except UserError:
        return False
    return True


def _download_file(download: Download) -> None:
    if not download.url.startswith(("https://", "http://")):
        raise UserError("the URL must start with https:// or http://")
    download.target.parent.mkdir(parents=True, exist_ok=True)
    # Loaders skip hidden files. The name keeps the target's suffixes, which `validate` may need.
    partial_path = download.target.with_name(f".partial-{download.target.name}")
    try:
        _stream_with_retries(download.url, partial_path)
        try:
            download.validate(partial_path)
        except UserError as error:
            raise UserError(str(error).replace(str(partial_path), "The response")) from None
        partial_path.replace(download.target)
    finally:
        partial_path.unlink(missing_ok=True)


def _stream_with_retries(url: str, path: Path) -> None:
    for attempt in range(MAX_ATTEMPTS):
        try:
            _stream_to_file(url, path)
            return
        except urllib.error.HTTPError as error:
            error.close()
            failure = UserError(f"the server returned {error.code} {error.reason}")
            if error.code < 500 and error.code not in _RETRYABLE_CLIENT_ERRORS:
                break
        except urllib.error.URLError as error:
            failure = _UnreachableServerError(f"no response ({error.reason})")
        except (HTTPException, ConnectionError, TimeoutError, ssl.SSLError) as error:
            failure = UserError(f"the transfer was interrupted ({error})")
        if attempt + 1 < MAX_ATTEMPTS:
            logger.info(f"  {failure}; retrying")
            time.sleep(INITIAL_BACKOFF_SECONDS * 2**attempt)
    raise failure


def _stream_to_file(url: str, path: Path) -> None:
    request = urllib.request.Request(url, headers={"User-Agent": f"pyrepurpose/{__version__}"})
    with (
        urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response,
        path.open("wb") as file,
    ):
        content_length = response.length or 0
        with show_progress_bar(url.rpartition("/")[2], content_length) as advance:
            while chunk := response.read(_CHUNK_BYTES):
                file.write(chunk)
                advance(len(chunk))
                if max(content_length, file.tell()) > MAX_BYTES:
                    raise UserError(f"the file is over the limit of {MAX_BYTES:,} bytes")
        if file.tell() < content_length:
            raise ConnectionError(f"received {file.tell():,} of {content_length:,} bytes")
