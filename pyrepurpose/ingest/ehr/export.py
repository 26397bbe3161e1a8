"""Index the tables of an export by name: files, directories of parts, sheets or a database."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.paths import is_duckdb_file, is_present
from pyrepurpose.readers import file_formats, text
from pyrepurpose.readers.columns import normalize_column_name
from pyrepurpose.readers.compression import SUFFIX_PATTERN
from pyrepurpose.warehouse.sql import Connection, Sql, execute, fetch_rows, quote_identifier

_MAX_DEPTH = 4
_MAX_FILE_COUNT = 200_000
_DATA_FILE = re.compile(
    r"(?P<stem>[^.~].*?)(?P<type>\.(csv|tsv|txt|tab|psv|parquet|pq|xlsx|xlsm|xls|ndjson|jsonl|json)"
    rf"|(?={SUFFIX_PATTERN}))({SUFFIX_PATTERN})?",
    re.IGNORECASE,
)
_PART_NUMBER = re.compile(
    r"([-_. (]*+(part|chunk|batch|q(?=[1-4]))?[-_. ]*+\d++\)?)+$", re.IGNORECASE
)
_PREFIX = re.compile(r"^(\w+\.|\d\w?_)")  # a schema or a sequence number
_JSON_FILE = re.compile(rf"\.(ndjson|jsonl|json)({SUFFIX_PATTERN})?$", re.IGNORECASE)
_TABLES_QUERY = """
    SELECT table_schema, table_name FROM information_schema.tables
    WHERE table_catalog = 'export' ORDER BY ALL"""


@dataclass(frozen=True)
class TableFile:
    """A part of a table: the file at `path`, a `sheet` of it, or a quoted `relation` in it."""

    path: Path
    sheet: str | None = None
    relation: Sql | None = None

    @property
    def is_json(self) -> bool:
        return bool(_JSON_FILE.search(self.path.name))


class Export:
    """The directory or file at `path`. A DuckDB file is attached to `connection` as `export`.

    Attributes:
        files: The data files.
        other_paths: Files of other types, and directories below the depth limit.
        sheets: The sheet names of each workbook.
        relations: The tables of the database.
    """

    def __init__(self, connection: Connection, path: Path) -> None:
        if not is_present(path):
            raise UserError(f"{path} does not exist. Pass the export's directory or file.")
        self.path = path
        self._connection = connection
        self.files: list[Path] = [] if path.is_dir() else [path]
        self.other_paths: list[Path] = []
        self.sheets: dict[Path, list[str]] = {}
        self.relations: list[TableFile] = []
        for entry in _walk_directory(path) if path.is_dir() else ():
            is_data = _DATA_FILE.fullmatch(entry.name) and not entry.is_dir()
            (self.files if is_data else self.other_paths).append(entry)
        self._parts_by_name: dict[str, list[TableFile]] = defaultdict(list)
        for file in self.files:
            for name, part in self._index_file(file):
                self._parts_by_name[normalize_column_name(name)].append(part)

    def has_table(self, *names: str) -> bool:
        """Return whether the export has a table with any of `names`."""
        return any(normalize_column_name(name) in self._parts_by_name for name in names)

    def find_parts(self, *names: str) -> list[TableFile]:
        """Return the parts of the first of `names` that exists. Raise if a part is duplicated."""
        keys = [normalize_column_name(name) for name in names]
        parts = next((self._parts_by_name[key] for key in keys if key in self._parts_by_name), [])
        first_parts: dict[tuple[Path | None, str, str | None], TableFile] = {}
        for part in parts:
            match = _DATA_FILE.fullmatch(part.path.name)
            stem = match["stem"].lower() if match else part.path.name
            # Partitions of a table's directory may repeat a stem, and so do a workbook's sheets.
            is_in_table_directory = normalize_column_name(get_table_directory(part.path)) in keys
            identity = (part.path.parent if is_in_table_directory else None, stem, part.sheet)
            if (first_part := first_parts.setdefault(identity, part)) != part:
                first, second = (p.relation or p.sheet or p.path for p in (first_part, part))
                raise UserError(
                    f"{self.path} holds the same table twice: {first} and {second}. Remove one, "
                    "or load each export from its own directory with its own --name."
                )
        return parts

    def _index_file(self, file: Path) -> Iterator[tuple[str, TableFile]]:
        """Yield (table name, part) for each table that `file` may belong to or contain."""
        text.validate_file(file)
        if file == self.path and is_duckdb_file(file):
            yield from self._attach_database(file)
            return
        match = _DATA_FILE.fullmatch(file.name)
        names = [parse_table_name(match["stem"] if match else file.name)]
        if match and match["type"].lower().startswith(".xls") and file_formats.is_workbook(file):
            self.sheets[file] = file_formats.list_sheet_names(file)
        if file != self.path:
            names.append(get_table_directory(file))
        keys = {normalize_column_name(name) for name in names}
        yield from ((key, TableFile(file)) for key in keys)
        for sheet in self.sheets.get(file, ()):
            if normalize_column_name(parse_table_name(sheet)) not in keys:
                yield parse_table_name(sheet), TableFile(file, sheet=sheet)

    def _attach_database(self, file: Path) -> Iterator[tuple[str, TableFile]]:
        statement = "ATTACH $path AS export (TYPE duckdb, READ_ONLY)"
        try:
            execute(self._connection, statement, path=file.resolve())
        except duckdb.Error:
            raise UserError(
                f"{file} cannot be opened: it is damaged, in use for writing, or the database "
                "that is being loaded into. Close it elsewhere, or export it again."
            ) from None
        for schema, table in fetch_rows(self._connection, _TABLES_QUERY):
            relation = Sql(f"export.{quote_identifier(schema)}.{quote_identifier(table)}")
            part = TableFile(file, relation=relation)
            self.relations.append(part)
            yield table, part


def parse_table_name(stem: str) -> str:
    """Return the file name `stem` without its schema, sequence number or part number."""
    return _PREFIX.sub("", _PART_NUMBER.sub("", stem))


def get_table_directory(file: Path) -> str:
    """Return the name of the directory of `file`, above any partitions such as `year=2020`."""
    name = next((parent.name for parent in file.resolve().parents if "=" not in parent.name), "")
    return name.lower().removesuffix(".parquet").removesuffix(".csv")


def _walk_directory(root: Path) -> Iterator[Path]:
    """Yield the visible files under `root`, and the directories below `_MAX_DEPTH`."""
    file_count = 0
    for directory, subdirectories, file_names in os.walk(root, followlinks=True):
        subdirectories[:] = sorted(
            name
            for name in subdirectories
            if not name.startswith((".", "_")) and not name.endswith(".pyrepurpose-work")
        )
        if len(Path(directory).relative_to(root).parts) >= _MAX_DEPTH:
            yield from (Path(directory, name) for name in subdirectories)
            subdirectories.clear()
        file_count += len(file_names)
        if file_count > _MAX_FILE_COUNT:
            raise UserError(
                f"{root} holds over {_MAX_FILE_COUNT:,} files. Pass the export's directory."
            )
        for name in sorted(file_names):
            if not name.startswith((".", "~")):
                yield Path(directory, name)
