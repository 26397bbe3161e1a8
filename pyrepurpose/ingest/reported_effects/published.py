"""Locate the effects, prescription counts and run history of a site or publication."""

from dataclasses import dataclass
from pathlib import Path

import duckdb
import pandas as pd

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.paths import is_duckdb_file
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.table import read_table
from pyrepurpose.readers.text import validate_file
from pyrepurpose.warehouse.sql import Sql, execute, fetch_column

_TABLES = ("results.drug_effect", "results.drug_use", "meta.run")
_RECORD_COMMANDS = ("load ehr", "demo")


@dataclass(frozen=True)
class SiteFiles:
    """The files of a site's effects and, for a publication, its prescription counts and runs."""

    effects: Path
    use: Path | None = None
    runs: Path | None = None

    def read_database_id(self) -> str | None:
        """Return the time of the first load of records, which a database's publications share."""
        if self.runs is None:
            return None
        table = read_table(self.runs, [ColumnSpec("command"), ColumnSpec("started_at")], quiet=True)
        runs = zip(table.get_texts("command"), table.get_texts("started_at"), strict=True)
        times = [time for command, time in runs if time and command in _RECORD_COMMANDS]
        first_time = pd.to_datetime(times, format="ISO8601", errors="coerce").min()
        return None if pd.isna(first_time) else first_time.isoformat()


def locate_site_files(path: Path, temp_directory: Path) -> SiteFiles:
    """Locate the tables of the site at `path`. A DuckDB file's are copied to `temp_directory`."""
    if path.is_dir():
        effects, use, runs = (_find_table_file(path, table) for table in _TABLES)
    else:
        validate_file(path)
        if not is_duckdb_file(path):
            return SiteFiles(path)
        effects, use, runs = _export_tables(path, temp_directory)
    if effects is None:
        raise UserError(
            f"{path} has no table results.drug_effect. Pass a file of effects, or what "
            "`pyrepurpose publish` wrote after a refresh with health records."
        )
    return SiteFiles(effects, use, runs)


def _find_table_file(directory: Path, table: str) -> Path | None:
    stems = [table.replace(".", separator) for separator in "/._"]
    if table.startswith("results."):
        stems.append(table.removeprefix("results."))
    paths = (
        directory / f"{stem}.{extension}"
        for stem in stems
        for extension in ("parquet", "csv", "csv.gz")
    )
    return next((path for path in paths if path.is_file()), None)


def _export_tables(path: Path, temp_directory: Path) -> list[Path | None]:
    """Copy `_TABLES` to Parquet. Views are ignored: an untrusted one could read local files."""
    with duckdb.connect(config={"autoload_known_extensions": False}) as connection:
        try:
            execute(connection, "ATTACH $path AS site (TYPE duckdb, READ_ONLY)", path=path)
            execute(connection, "SET allowed_directories = $paths", paths=[temp_directory])
            execute(connection, "SET enable_external_access = false")
            query = "SELECT schema_name || '.' || table_name FROM duckdb_tables()"
            copy_paths = {
                table: temp_directory / f"{table}.parquet"
                for table in fetch_column(connection, query)
                if table in _TABLES
            }
            for table, copy_path in copy_paths.items():
                execute(connection, "COPY site.$table TO $path", table=Sql(table), path=copy_path)
        except duckdb.Error as error:
            reason = str(error).splitlines()[0]
            raise UserError(f"{path} cannot be read ({reason}). Publish it again.") from None
    return [copy_paths.get(table) for table in _TABLES]
