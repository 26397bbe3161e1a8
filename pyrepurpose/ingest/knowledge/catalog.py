"""The public files that `data/knowledge/sources.toml` describes, and their paths on disk."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.resources import DATA_DIRECTORY


@dataclass(frozen=True)
class PublicSource:
    """A publisher's data set, which has one or more files."""

    name: str
    credit: str
    license: str
    non_commercial: bool = False


@dataclass(frozen=True, eq=False)
class PublicFile:
    """One file of a source. `sources.toml` documents the fields."""

    source: PublicSource
    table: str
    names: Sequence[str]
    columns: Sequence[str]
    url: str
    format: str = "table"
    separator: str | None = None
    download_name: str | None = None
    release: str | None = None
    optional: bool = False
    allow_multiple_matches: bool = False

    @property
    def column_names(self) -> list[str]:
        """The names in `columns`, without their synonyms."""
        return [column.partition("|")[0] for column in self.columns]

    @property
    def download_path(self) -> Path:
        """The path of the downloaded file, relative to the output directory."""
        return Path(self.source.name, self.download_name or self.url.rpartition("/")[2])


@cache
def list_public_files() -> list[PublicFile]:
    """Return every file in `sources.toml`."""
    catalog = (DATA_DIRECTORY / "knowledge" / "sources.toml").read_text(encoding="utf-8")
    files = []
    for name, source_fields in tomllib.loads(catalog).items():
        file_fields = source_fields.pop("files")
        source = PublicSource(name, **source_fields)
        files += [PublicFile(source, table, **fields) for table, fields in file_fields.items()]
    return files


def find_public_files(directory: Path) -> tuple[dict[PublicFile, Path], list[Path]]:
    """Search `directory` recursively. Return the path of each known file, and the other paths."""
    if not directory.is_dir():
        raise UserError(
            f"{directory} is not a directory. Name the directory that contains the sources' files."
        )
    paths = [
        path
        for path in sorted(directory.rglob("*"), key=lambda path: (len(path.name), path))
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(directory).parts)
    ]
    file_paths = {}
    for file in list_public_files():
        matches = [
            path
            for path in paths
            if any(fnmatchcase(_normalize_file_name(path), pattern) for pattern in file.names)
        ]
        distinct_files = {(path.parent, _normalize_file_name(path)) for path in matches}
        if len(distinct_files) > 1 and not file.allow_multiple_matches:
            raise UserError(
                f"{matches[0]} and {matches[-1]} both match the same file of "
                f"{file.source.name}. Move one of them out of {directory}."
            )
        if matches:
            file_paths[file] = matches[0]
    if not file_paths:
        raise UserError(
            f"{directory} contains no file of a known source, such as structures.smiles.tsv or "
            f"doid.obo. Download them with `pyrepurpose fetch knowledge {directory}`, and keep "
            "their names."
        )
    return file_paths, sorted(set(paths) - set(file_paths.values()))


def _normalize_file_name(path: Path) -> str:
    return re.sub(r"\.(gz|zip)$", "", path.name.lower())
