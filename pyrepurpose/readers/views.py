"""Typed DuckDB queries over tables of any size. `table` reads those that fit in memory."""

import codecs
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import duckdb

from pyrepurpose.readers import text
from pyrepurpose.readers.cell_parsing import (
    CellOrigin,
    ParseOptions,
    build_first_pass_expressions,
    build_second_pass_query,
    build_select_list,
)
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.file_formats import create_parquet_error
from pyrepurpose.readers.layout import TableLayout
from pyrepurpose.readers.table_scanner import build_bulk_query, escape_glob, scan_rows
from pyrepurpose.warehouse.connection import create_temp_directory
from pyrepurpose.warehouse.query_progress import execute_with_progress
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    bind_parameters,
    execute,
    fetch_column,
    fetch_rows,
    install_macros,
    join_sql,
    quote_identifier,
)

logger = logging.getLogger(__name__)

MIN_BULK_BYTES = 500_000  # a smaller file always takes the row path
_ASSUMED_COMPRESSION_RATIO = 5
_SLOW_READ_BYTES = 20 * 10**6
_COPY_STATEMENT = """
    COPY ($query
    ) TO $path (
        PRESERVE_ORDER false, WRITE_BLOOM_FILTER false, COMPRESSION uncompressed,
        DICTIONARY_SIZE_LIMIT $dictionary_size
    )"""


class ViewBuilder:
    """Builds queries that select the requested columns, typed by their `ColumnSpec.kind`.

    An absent column is NULL. For a number or time, `<name>_text` holds each unparsable cell. A time
    is local, as written: `<name>_offset` holds its UTC offset in minutes, if any, and
    `<name>_has_time` whether it has a time of day, midnight included.

    Text is parsed once, into temporary Parquet files that are deleted with the connection.
    """

    def __init__(self, connection: Connection, options: ParseOptions) -> None:
        self.connection = connection
        self._options = options
        self._temp_directory = create_temp_directory(connection)
        self._ids = count()
        install_macros(connection, "numbers")
        install_macros(connection, "times")

    def build_empty_query(self, columns: Sequence[ColumnSpec]) -> Sql:
        """Return a query with `columns` and no rows."""
        return bind_parameters("SELECT $items WHERE false", items=build_select_list(columns, {}))

    def read_file(
        self, layout: TableLayout, columns: Sequence[ColumnSpec], skipped: Counter[str]
    ) -> Sql:
        """Return a query for a text file or a sheet. Non-data rows are counted in `skipped`."""
        origin = CellOrigin(layout.location, layout.separator, layout.sheet is not None)
        source_names = {name: f"c{index}" for name, index in layout.positions.items()}
        if _should_try_bulk(layout):
            with self.unpack(layout.path, layout.encoding) as utf8_path:
                for numeric_indices in self._list_numeric_attempts(layout, columns):
                    with suppress(duckdb.InvalidInputException, duckdb.ConversionException):
                        relation = build_bulk_query(layout, utf8_path, numeric_indices)
                        return self.read_relation(relation, source_names, columns, origin)
        if layout.path.stat().st_size > _SLOW_READ_BYTES:
            logger.info(
                f"Reading {layout.path.name} row by row, which takes longer than plain UTF-8 CSV..."
            )
        cells_path = self._write_cells(layout, skipped)
        query = self.read_relation(_build_parquet_scan(cells_path), source_names, columns, origin)
        cells_path.unlink()
        return query

    def read_parquet(self, layouts: Sequence[TableLayout], columns: Sequence[ColumnSpec]) -> Sql:
        """Return a query that reads Parquet files with equal headers without copying them."""
        first = layouts[0]
        relation = bind_parameters(
            "read_parquet($paths, union_by_name = true, hive_partitioning = false)",
            paths=[escape_glob(layout.path) for layout in layouts],
        )
        try:
            names = fetch_column(self.connection, "DESCRIBE FROM $relation", relation=relation)
            source_names = {name: names[index] for name, index in first.positions.items()}
            # Decode every page now, while an error can still name the corrupt file.
            fetch_rows(
                self.connection,
                "SELECT max(hash($columns)) FROM $relation",
                columns=join_sql(map(quote_identifier, source_names.values())),
                relation=relation,
            )
        except duckdb.OutOfMemoryException, duckdb.InterruptException:
            raise
        except duckdb.Error, UnicodeDecodeError:
            raise create_parquet_error(first.path.parent if layouts[1:] else first.path) from None
        origin = CellOrigin(first.location)
        return self.read_relation(relation, source_names, columns, origin, copy=False)

    def read_relation(
        self,
        relation: str,
        source_names: dict[str, str],
        columns: Sequence[ColumnSpec],
        origin: CellOrigin,
        *,
        copy: bool = True,
    ) -> Sql:
        """Return a query that types the columns of `relation`.

        Args:
            relation: Trusted SQL for a FROM clause.
            source_names: For each `ColumnSpec.name` that is present, its column in `relation`.
            columns: The columns to select.
            origin: The source of the cells, for parsing and error messages.
            copy: Whether to materialize the cells, so that `relation` is scanned only once.
        """
        schema = fetch_rows(self.connection, "DESCRIBE FROM $relation", relation=Sql(relation))
        source_types = {name: sql_type for name, sql_type, *_ in schema}
        cells = {f"cell_{name}": quote_identifier(source) for name, source in source_names.items()}
        expressions: dict[str, Sql] = {}
        for column in columns:
            if column.name in source_names:
                expressions |= build_first_pass_expressions(
                    column,
                    quote_identifier(f"cell_{column.name}"),
                    source_types[source_names[column.name]],
                )
        query = bind_parameters(
            "SELECT $items FROM (SELECT $cells FROM $relation)",
            items=_join_aliases(expressions),
            cells=_join_aliases(cells),
            relation=Sql(relation),
        )
        if copy:
            stored = self.materialize(query, f"Reading {Path(origin.location).name}")
            query = bind_parameters("FROM $stored", stored=stored)
        view = Sql(f"scan_{next(self._ids)}")
        execute(self.connection, "CREATE TEMP VIEW $view AS $query", view=view, query=query)
        return build_second_pass_query(self.connection, view, columns, origin, self._options)

    def materialize(self, query: str, description: str, *, repetitive: bool = True) -> Sql:
        """Write the rows of `query` to a temporary file, and return a relation that scans it.

        `description` labels the progress bar. `repetitive` enables dictionary encoding.
        """
        path = self._create_temp_path(".parquet")
        execute_with_progress(
            self.connection,
            _COPY_STATEMENT,
            description,
            query=Sql(query),
            path=path,
            dictionary_size=4000 if repetitive else 0,
        )
        return _build_parquet_scan(path)

    @contextmanager
    def unpack(self, path: Path, encoding: str = text.DEFAULT_ENCODING) -> Iterator[Path]:
        """Yield a file with the content of `path` as uncompressed UTF-8.

        Decompressing here enforces the expansion limit and lets DuckDB parse on every thread.
        """
        is_utf8 = codecs.lookup(encoding).name == "utf-8"
        if is_utf8 and not text.is_compressed(path):
            yield path
            return
        utf8_path = self._create_temp_path(".txt")
        with utf8_path.open("wb") as file:
            file.writelines(
                text.read_chunks(path)
                if is_utf8
                else map(str.encode, text.read_lines(path, encoding))
            )
        try:
            yield utf8_path
        finally:
            utf8_path.unlink()

    def _create_temp_path(self, suffix: str) -> Path:
        return self._temp_directory / f"{next(self._ids)}{suffix}"

    def _list_numeric_attempts(
        self, layout: TableLayout, columns: Sequence[ColumnSpec]
    ) -> list[set[int]]:
        """Return the indices to parse as DOUBLE in each bulk attempt: all numbers, then none."""
        names = {column.name for column in columns if column.kind == "number"}
        indices = {index for name, index in layout.positions.items() if name in names}
        may_use_decimal_comma = layout.separator == ";" or self._options.decimal == "comma"
        return [indices, set()] if indices and not may_use_decimal_comma else [set()]

    def _write_cells(self, layout: TableLayout, skipped: Counter[str]) -> Path:
        """Write the requested columns to Parquet by the row path, named as in the bulk query."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        path = self._create_temp_path(".parquet")
        indices = sorted(set(layout.positions.values()))
        schema = pa.schema([(f"c{index}", pa.string()) for index in indices])
        with pq.ParquetWriter(path, schema) as writer:
            for batch in scan_rows(layout, skipped, indices):
                arrays = [batch.select_columns([index]) for index in range(len(indices))]
                writer.write_batch(pa.record_batch(arrays, schema=schema))
        return path


def _should_try_bulk(layout: TableLayout) -> bool:
    if not layout.separator or layout.header_line != 1:
        return False
    ratio = _ASSUMED_COMPRESSION_RATIO if text.is_compressed(layout.path) else 1
    return layout.path.stat().st_size * ratio >= MIN_BULK_BYTES


def _build_parquet_scan(path: Path) -> Sql:
    return bind_parameters("read_parquet($path, hive_partitioning = false)", path=escape_glob(path))


def _join_aliases(expressions: dict[str, Sql]) -> Sql:
    return join_sql(
        bind_parameters("$expression AS $name", expression=expression, name=quote_identifier(name))
        for name, expression in expressions.items()
    )
