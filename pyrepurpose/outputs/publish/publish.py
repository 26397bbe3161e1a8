"""Write the extract as a DuckDB file, or as a directory of Parquet or CSV files."""

import logging
from functools import partial
from pathlib import Path

import duckdb

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.formulas import escape_formula_sql
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.core.paths import is_present
from pyrepurpose.outputs.destination import open_output_path
from pyrepurpose.outputs.publish.catalog import fetch_column_types, list_tables
from pyrepurpose.outputs.publish.extract import (
    MANIFEST_TABLE,
    PUBLICATION_TABLE,
    PUBLISHED_VIEWS,
    ExtractRequest,
    create_extract,
)
from pyrepurpose.outputs.publish.freshness import read_freshness
from pyrepurpose.outputs.publish.summary import PublicationReport
from pyrepurpose.warehouse.connection import open_read_only
from pyrepurpose.warehouse.migrations import SCHEMAS
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    execute,
    fetch_column,
    join_sql,
    quote_identifier,
)

logger = logging.getLogger(__name__)


def publish_results(
    database_path: Path,
    output_path: Path,
    file_format: str,
    allow_stale: bool,
    reset_history: bool = False,
    *,
    limits: ResourceLimits,
) -> PublicationReport:
    """Write the results without patient-level rows or small cells, and record the release.

    Args:
        database_path: The working file.
        output_path: The DuckDB file or the directory to write.
        file_format: "duckdb", "parquet" or "csv".
        allow_stale: Whether to publish although a refresh is due.
        reset_history: Whether to delete the earlier releases instead of comparing with them.
        limits: The threads and memory that DuckDB may use.

    Raises:
        UserError: If there are no results, they are stale and not `allow_stale`, or `output_path`
            must not be replaced.
    """
    with open_read_only(database_path, limits) as connection:
        freshness = read_freshness(connection)
        if not allow_stale and (stale := freshness.stale_stages.get("refresh")):
            raise UserError(
                f"These results are stale: {stale.names}. Run {stale.update_commands}, or "
                "publish them as they are with --allow-stale."
            )
        request = ExtractRequest(database_path, output_path, freshness, reset_history, limits)
        if file_format == "duckdb":
            report = _write_database(connection, request)
        else:
            report = _write_directory(connection, request, file_format)
    logger.info(f"Published {output_path}.")
    return report


def _write_database(connection: Connection, request: ExtractRequest) -> PublicationReport:
    path = request.output_path
    if is_present(Path(f"{path.resolve()}.wal")):
        raise UserError(
            f"{path}.wal contains another program's commits, which would be replayed into the new "
            f"file. Open and close {path} with DuckDB, or choose another output path."
        )
    is_earlier_output = partial(_is_published_file, limits=request.limits)
    with open_output_path(connection, path, is_earlier_output) as temp_path:
        report = create_extract(connection, request, temp_path)
        execute(connection, "CHECKPOINT published; USE memory; DETACH published")
    if (catalog_name := path.name.split(".")[0].lower()) in SCHEMAS:
        logger.warning(
            f"{path.name} is named like a schema, so DuckDB will reject {catalog_name}.* as "
            "ambiguous. Attach it under an alias, or choose another name."
        )
    return report


def _write_directory(
    connection: Connection, request: ExtractRequest, file_format: str
) -> PublicationReport:
    write_table = _write_parquet if file_format == "parquet" else _write_csv
    is_earlier_output = partial(_is_published_directory, limits=request.limits)
    with open_output_path(
        connection, request.output_path, is_earlier_output, is_directory=True
    ) as temp_directory:
        report = create_extract(connection, request)
        for table in list_tables(connection):
            write_table(connection, Sql(table), temp_directory / f"{table}.{file_format}")
    return report


def _write_parquet(connection: Connection, table: Sql, path: Path) -> None:
    execute(connection, "COPY $table TO $path (FORMAT parquet)", table=table, path=path)


def _write_csv(connection: Connection, table: Sql, path: Path) -> None:
    """Escape formulas, and quote all text: some spreadsheets split it at semicolons otherwise."""
    text_columns = [
        quote_identifier(name)
        for name, data_type in fetch_column_types(connection, table).items()
        if data_type == "VARCHAR"
    ]
    if not text_columns:
        execute(connection, "COPY $table TO $path (FORMAT csv)", table=table, path=path)
        return
    execute(
        connection,
        "COPY (SELECT * REPLACE ($escaped_columns) FROM $table) TO $path "
        "(FORMAT csv, FORCE_QUOTE ($text_columns))",
        escaped_columns=join_sql(
            Sql(f"{escape_formula_sql(column)} AS {column}") for column in text_columns
        ),
        table=table,
        path=path,
        text_columns=join_sql(text_columns),
    )


def _is_published_file(path: Path, limits: ResourceLimits) -> bool:
    """Return whether `path` is a published DuckDB file with no added table or view."""
    with duckdb.connect(config=limits.get_duckdb_config()) as connection:
        try:
            execute(connection, "ATTACH $path AS existing (TYPE duckdb, READ_ONLY)", path=path)
            execute(connection, "SET enable_external_access = false")
            expected_tables = _read_manifest(connection, Sql(f"existing.{MANIFEST_TABLE}"))
        except duckdb.Error as error:
            if isinstance(error, duckdb.IOException) and "set lock" in str(error):
                raise UserError(
                    f"Another program has {path} open for writing. Open it read-only there."
                ) from None
            return False
        relations = fetch_column(connection, "SELECT schema || '.' || name FROM (SHOW ALL TABLES)")
    return set(relations) <= expected_tables | set(PUBLISHED_VIEWS)


def _is_published_directory(path: Path, limits: ResourceLimits) -> bool:
    """Return whether `path` is a published directory with no added file."""
    manifest_path = next(path.glob(f"{MANIFEST_TABLE}.*"), None)
    if manifest_path is None:
        return False
    with duckdb.connect(config=limits.get_duckdb_config()) as connection:
        try:
            expected_tables = _read_manifest(connection, manifest_path)
        except duckdb.Error:
            return False
    expected_names = {f"{table}{manifest_path.suffix}" for table in expected_tables}
    return all(entry.name in expected_names and entry.is_file() for entry in path.iterdir())


def _read_manifest(connection: Connection, manifest: Sql | Path) -> set[str]:
    """Return the tables of an earlier output. `manifest` is its manifest's table or file."""
    tables = fetch_column(connection, "SELECT table_name FROM $manifest", manifest=manifest)
    return {*tables, MANIFEST_TABLE, PUBLICATION_TABLE}
