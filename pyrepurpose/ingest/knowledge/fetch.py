"""`fetch knowledge`: download the public sources, and record their releases and licences."""

import csv
import logging
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from pyrepurpose.ingest.download import Download, download_files
from pyrepurpose.ingest.knowledge.catalog import PublicFile, list_public_files
from pyrepurpose.ingest.knowledge.formats import read_public_file, read_release, require_obo_reader
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.table import read_table

logger = logging.getLogger(__name__)

MANIFEST_NAME = "downloads.csv"


def fetch_knowledge(directory: Path, *, non_commercial: bool = False, mirror: str = "") -> None:
    """Download the public files that `directory` lacks, and write its manifest.

    Args:
        directory: The output directory.
        non_commercial: Whether to include the sources that do not allow commercial use.
        mirror: The URL of a copy of such a directory, to use instead of the publishers' URLs.
    """
    require_obo_reader()
    files = list_public_files()
    requested_files = {
        Download(
            f"{mirror.rstrip('/')}/{file.download_path.as_posix()}" if mirror else file.url,
            directory / file.download_path,
            partial(read_public_file, file),
        ): file
        for file in files
        if non_commercial or not file.source.non_commercial
    }
    try:
        report = download_files(list(requested_files))
    finally:
        _write_manifest(directory)
    for download in [download for download in report.failed if requested_files[download].optional]:
        logger.warning(f"Skipped the optional file {download.url}: {report.failed.pop(download)}")
    report.raise_for_failures()
    if not non_commercial:
        omitted = dict.fromkeys(file.source.name for file in files if file.source.non_commercial)
        logger.info(
            f"Omitted {', '.join(omitted)}. If your use is not commercial, pass --non-commercial."
        )
    logger.info(f"Releases and licences are in {directory / MANIFEST_NAME}.")


def read_manifest_releases(directory: Path) -> dict[Path, str | None]:
    """Return the release of each file in the manifest of `directory`, by path; empty if none."""
    path = directory / MANIFEST_NAME
    if not path.is_file():
        return {}
    table = read_table(path, [ColumnSpec("file"), ColumnSpec("release")], quiet=True)
    paths = (directory / (name or "") for name in table.get_texts("file"))
    return dict(zip(paths, table.get_texts("release"), strict=True))


def _write_manifest(directory: Path) -> None:
    rows = [
        _build_manifest_row(file, path)
        for file in list_public_files()
        if (path := directory / file.download_path).is_file()
    ]
    if rows:
        with (directory / MANIFEST_NAME).open("w", encoding="utf-8", newline="") as manifest:
            writer = csv.DictWriter(manifest, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)


def _build_manifest_row(file: PublicFile, path: Path) -> dict[str, object]:
    download_date = datetime.fromtimestamp(path.stat().st_mtime, UTC).date()
    return {
        "file": file.download_path.as_posix(),
        "release": file.release or read_release(path) or f"current on {download_date}",
        "downloaded_on": download_date,
        "licence": file.source.license,
        "non_commercial": file.source.non_commercial,
        "credit": file.source.credit,
        "url": file.url,
    }
