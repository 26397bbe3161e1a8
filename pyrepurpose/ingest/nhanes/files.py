"""Find the survey's files in a directory tree, and classify each by its name and header."""

import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.nhanes import transport
from pyrepurpose.ingest.nhanes.cycles import get_standard_tables
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.layout import detect_layout

logger = logging.getLogger(__name__)

MEDICINE_VARIABLES = ("RXDDRUG", "RXD240B")
REQUIRED_DEMOGRAPHICS = ("RIDAGEYR", "RIAGENDR", "SDMVSTRA", "SDMVPSU")
# Any sampling weight but the interview's. `span` is the period that it represents.
WEIGHT_PATTERN = re.compile(r"WT(?!INT)[A-Z0-9]+?(?P<span>2YR?|4YR?|PRP|PP)")
MAX_FILE_COUNT = 10_000  # the complete public survey has about 1,600
_FILE_NAME_PATTERN = re.compile(
    r"(?P<name>[^.].*?)( ?\(\d+\))?\.(?P<format>xpt|csv|tsv|parquet|xlsx)(\.gz|\.txt)?",
    re.IGNORECASE,
)
_SECOND_EXAM_PATTERN = re.compile(r".+_2_(00|[A-Z])")


@dataclass(frozen=True)
class SurveyFile:
    """The header of one file. A variable is a column name in upper case.

    Attributes:
        path: The file's location.
        name: CDC's name for the file, such as BIOPRO_D.
        is_transport: Whether the format is SAS transport.
        column_names: By variable, its name as written in the file.
        labels: By variable, its description. Only transport files have them.
    """

    path: Path
    name: str
    is_transport: bool
    column_names: dict[str, str]
    labels: dict[str, str | None]

    @property
    def standard_table(self) -> str | None:
        """The table of `cycles.toml` that `name` denotes, such as BIOPRO, if any."""
        return get_standard_tables().get(self.name)

    @property
    def is_demographics(self) -> bool:
        """Whether the file defines participants and their sampling design."""
        return self.standard_table == "DEMO" or {*REQUIRED_DEMOGRAPHICS} <= self.column_names.keys()

    @property
    def is_second_exam(self) -> bool:
        """Whether the file has repeat measurements of a subsample."""
        return bool(_SECOND_EXAM_PATTERN.fullmatch(self.name))

    @property
    def medicine_variable(self) -> str | None:
        """The variable with the names of prescribed medicines, if any."""
        return next((name for name in MEDICINE_VARIABLES if name in self.column_names), None)

    @property
    def weight_variables(self) -> list[str]:
        """The variables that are examination or subsample weights."""
        return [name for name in self.column_names if WEIGHT_PATTERN.fullmatch(name)]


def find_files(directory: Path) -> list[Path]:
    """Return the sorted paths of the tabular files under `directory`, except hidden ones."""
    if not directory.is_dir():
        raise UserError(
            f"{directory} is not a directory. Pass the directory that contains the NHANES files, "
            "or download them with `pyrepurpose fetch nhanes DIR`."
        )
    paths = sorted(islice(_walk_table_files(directory), MAX_FILE_COUNT + 1))
    if not paths:
        raise UserError(
            f"{directory} contains no NHANES files (.xpt or .csv, optionally gzipped), nor do its "
            f"subdirectories. Download them with `pyrepurpose fetch nhanes {directory}`."
        )
    if len(paths) > MAX_FILE_COUNT:
        raise UserError(
            f"{directory} contains more than the limit of {MAX_FILE_COUNT:,} tables. "
            "Pass a directory that contains only the survey."
        )
    return paths


def read_header(path: Path) -> SurveyFile | None:
    """Read the header of `path`, a result of `find_files`.

    Returns None for an unrelated table: one with neither a standard name nor a SEQN column.
    """
    match = _FILE_NAME_PATTERN.fullmatch(path.name)
    assert match
    name, is_transport = match["name"].upper(), match["format"].lower() == "xpt"
    is_standard = name in get_standard_tables()
    if is_transport:
        labels = transport.read_variable_labels(path)
    else:
        try:
            labels = dict.fromkeys(detect_layout(path, [ColumnSpec("SEQN", required=False)]).header)
        except UserError as error:
            if is_standard:
                raise
            logger.warning(f"Skipped: {error}")
            return None
    column_names = {column_name.upper(): column_name for column_name in labels if column_name}
    if not is_standard and "SEQN" not in column_names:
        return None
    labels = {variable: labels[column_name] for variable, column_name in column_names.items()}
    return SurveyFile(path, name, is_transport, column_names, labels)


def _walk_table_files(directory: Path) -> Iterator[Path]:
    visited = set()  # symbolic links can form a cycle
    for parent, subdirectories, file_names in os.walk(directory, followlinks=True):
        if (resolved_parent := Path(parent).resolve()) in visited:
            subdirectories.clear()
            continue
        visited.add(resolved_parent)
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
        yield from (Path(parent, name) for name in file_names if _FILE_NAME_PATTERN.fullmatch(name))
