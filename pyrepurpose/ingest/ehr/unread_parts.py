"""Report the unread files, sheets and tables of an export, and reject an unread part of a table."""

import logging
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.ehr.export import Export, TableFile, get_table_directory, parse_table_name
from pyrepurpose.readers.columns import normalize_column_name
from pyrepurpose.readers.layout import TableLayout, detect_layout
from pyrepurpose.readers.unread import format_names

logger = logging.getLogger(__name__)

_MAX_LISTED_PARTS = 60  # where there are more files, each may be named after a patient
_NOT_A_TABLE = re.compile(
    r"(_.*|readme.*|licen[cs]e.*|thumbs\.db|.*\.(md|pdf|docx?|html?|log|crc|md5|sha\d*|sig|sql|py|"
    r"r|sas|do|sh|ipynb|ya?ml|ini|png|jpe?g|bak))",
    re.IGNORECASE,
)
_SUPERSEDED = re.compile(r"(?<![a-z])(old|backup|bak|copy|previous)(?![a-z])", re.IGNORECASE)
_RESOURCE_FILE = re.compile(r"[\d._-]*[A-Za-z]+[\d._-]*\.ndjson(\.\w+)?")


def find_unread_parts(
    export: Export, read_files: Collection[Path], read_parts: Collection[TableFile]
) -> Iterator[TableFile]:
    """Yield the parts of `export` that are in neither `read_files` nor `read_parts`."""
    yield from (TableFile(p) for p in (*export.files, *export.other_paths) if p not in read_files)
    for path in sorted(export.sheets.keys() & read_files):
        parts = (TableFile(path, sheet=sheet) for sheet in export.sheets[path])
        yield from (part for part in parts if part not in read_parts)
    yield from (part for part in export.relations if part not in read_parts)


def validate_unread_parts(
    export: Export, parts: Sequence[TableFile], layouts: Mapping[str, Sequence[TableLayout]]
) -> None:
    """Raise if one of the unread `parts` appears to belong to a table of `layouts`."""
    other_paths = set(export.other_paths)
    for table_layouts in filter(None, layouts.values()):
        paths = {layout.path for layout in table_layouts}
        stems = {_get_stem(path) for path in paths}
        keys = {normalize_column_name(parse_table_name(stem)) for stem in stems} - {""}
        directories = {path.parent for path in paths} - {export.path}
        directories = {d for d in directories if _is_table_directory(d, export, paths)}
        for part in parts:
            stem = _get_stem(part.path)
            if part.path in other_paths:
                is_named = (
                    normalize_column_name(parse_table_name(stem)) in keys
                    or part.path.parent in directories
                )
                is_copy = stem in stems and not part.path.suffix[1:].isdigit()
                if is_named and not is_copy and not _NOT_A_TABLE.fullmatch(part.path.name):
                    raise UserError(
                        f"{part.path} looks like a part of a table, but its file type cannot be "
                        "read. Convert it to CSV or Parquet, or move it out of the export."
                    )
            elif part.relation or part.is_json or _SUPERSEDED.search(part.sheet or stem):
                continue
            elif part.path in paths or any(key in normalize_column_name(stem) for key in keys):
                _validate_header_differs(part, table_layouts[0])


def report_unread_parts(export: Export, parts: Sequence[TableFile]) -> None:
    """Warn about the unread `parts`. Those that may be named after a patient are only counted."""
    names = [
        _format_part(export, part)
        for part in parts
        if not part.is_json or _RESOURCE_FILE.fullmatch(part.path.name)
    ]
    names = names if len(names) <= _MAX_LISTED_PARTS else []
    if unnamed_count := len(parts) - len(names):
        names.append(f"{unnamed_count:,} {'other ' if names else ''}file(s)")
    if names:
        logger.warning(f"Not read, as no table has that name: {format_names(names)}.")


def _get_stem(path: Path) -> str:
    """Return the file name without its alphabetic suffixes or the number of a split archive."""
    return re.sub(r"(\.(?!\d+(\.|$))\w+)+(\.\d{3})?$", "", path.name).lower()


def _is_table_directory(directory: Path, export: Export, paths: Collection[Path]) -> bool:
    """Return whether `directory` is named for the table whose parts are `paths`."""
    path = next(path for path in paths if path.parent == directory)
    files = (file for file in export.files if file.parent == directory)
    return export.has_table(get_table_directory(path)) and all(file in paths for file in files)


def _validate_header_differs(part: TableFile, read_layout: TableLayout) -> None:
    header: list[str] = []
    with suppress(UserError):  # an empty sheet, or a file that is no table
        header = detect_layout(part.path, (), part.sheet, encoding=read_layout.encoding).header
    if set(map(normalize_column_name, header)) == set(
        map(normalize_column_name, read_layout.header)
    ):
        location = f"{part.path}, sheet {part.sheet}" if part.sheet else part.path
        raise UserError(
            f"{location} has the columns of {read_layout.location}, but is not named as a part "
            "of that table. Give it the table's name and a number, as in labs_2, or remove it."
        )


def _format_part(export: Export, part: TableFile) -> str:
    if part.relation:
        return part.relation.removeprefix("export.").replace('"', "")
    name = part.path.name if part.path == export.path else part.path.relative_to(export.path)
    return f"{name} (sheet {part.sheet})" if part.sheet else str(name)
