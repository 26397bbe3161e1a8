"""`fetch nhanes`: download CDC's files into one subdirectory per cycle."""

import re
from collections.abc import Sequence
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.download import Download, download_files
from pyrepurpose.ingest.nhanes.cycles import Cycle, read_cycles
from pyrepurpose.ingest.nhanes.transport import read_validated_bytes


def fetch_nhanes(directory: Path, year_ranges: Sequence[str], base_url: str) -> None:
    """Download the files of `select_cycles(year_ranges)` from `base_url` into `directory`."""
    downloads = [
        _create_download(directory, cycle, file_name, base_url)
        for cycle in select_cycles(year_ranges)
        for file_name in cycle.file_names
    ]
    download_files(downloads).raise_for_failures()


def select_cycles(year_ranges: Sequence[str]) -> list[Cycle]:
    """Return the cycles within any of `year_ranges`, such as "1999-2016", or all if it is empty.

    A cycle that is `part_of` another selected cycle is omitted.
    """
    cycles = read_cycles()
    names = {name for text in year_ranges for name in _find_cycles_in_range(text)} or set(cycles)
    return [cycle for name, cycle in cycles.items() if name in names and cycle.part_of not in names]


def _find_cycles_in_range(year_range: str) -> list[str]:
    names = []
    if match := re.fullmatch(r"(\d{4})-(\d{4})", year_range.strip()):
        first_year, last_year = map(int, match.groups())
        names = [
            cycle.name
            for cycle in read_cycles().values()
            if first_year <= cycle.first_year and cycle.last_year <= last_year
        ]
    if not names:
        raise UserError(
            "--cycle takes a cycle or a range of years that contains one, such as 1999-2016, not "
            f"'{year_range}'. The cycles are {', '.join(read_cycles())}."
        )
    return names


def _create_download(directory: Path, cycle: Cycle, file_name: str, base_url: str) -> Download:
    url = f"{base_url.rstrip('/')}/{cycle.first_year}/DataFiles/{file_name}.xpt"
    path = directory / cycle.name / f"{file_name}.xpt"
    gzip_path = path.with_suffix(".xpt.gz")
    return Download(url, gzip_path if gzip_path.is_file() else path, read_validated_bytes)
