"""Find the tables of an export in a directory of Parquet files or in a Spark database."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession, functions

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.ehr.detectors import get_detectors
from pyrepurpose.ingest.ehr.export import parse_table_name
from pyrepurpose.ingest.ehr.formats import csv_layout, omop
from pyrepurpose.ingest.ehr.table_spec import TableSpec
from pyrepurpose.ingest.ehr.time_columns import assign_time_columns
from pyrepurpose.readers.columns import find_columns, normalize_column_name
from pyrepurpose.readers.layout import TableLayout
from pyrepurpose.readers.overrides import ColumnOverrides
from pyrepurpose.readers.unread import SAMPLE_ROW_COUNT, validate_unread_columns

# By format: the record tables, which begin with the required ones, and the vocabulary tables.
_FORMATS = {
    "omop": (omop.RECORDS, omop.VOCABULARY),
    "csv": ((csv_layout.LABS, csv_layout.PRESCRIPTIONS, csv_layout.PATIENTS), ()),
}
_REQUIRED_TABLE_COUNT = 2  # results and prescriptions


@dataclass(frozen=True)
class SparkExport:
    """Tables by canonical name, projected to the columns that the format reads.

    The first column of each of `records` is the patient's id.
    """

    record_format: str
    records: dict[str, DataFrame]
    vocabulary: dict[str, DataFrame]


def find_export(spark: SparkSession, location: str) -> SparkExport:
    """Detect the format at `location`: a directory if it contains "/", else a Spark database."""
    is_directory = "/" in location
    parts_by_name = (_list_directory if is_directory else _list_database)(spark, location)

    def read_part(part: str) -> DataFrame:
        if is_directory:
            return spark.read.option("mergeSchema", True).parquet(part)
        return spark.table(part)

    def read_tables(specs: Sequence[TableSpec]) -> dict[str, DataFrame]:
        tables = {}
        for spec in specs:
            names = map(normalize_column_name, spec.names.split())
            if parts := next(
                (parts_by_name[name] for name in names if name in parts_by_name), None
            ):
                frames = (_select_columns(read_part(part), spec, part) for part in parts)
                tables[spec.name] = reduce(_concatenate_tables, frames)
        return tables

    for record_format, (record_specs, vocabulary_specs) in _FORMATS.items():
        if all(read_tables([spec]) for spec in record_specs[:_REQUIRED_TABLE_COUNT]):
            records, vocabulary = read_tables(record_specs), read_tables(vocabulary_specs)
            return SparkExport(record_format, records, vocabulary)
    raise UserError(
        f"{location} has neither labs and prescriptions, nor OMOP's measurement and drug_exposure, "
        "as Parquet or Spark tables. Name their directory or database with --records."
    )


def compute_fingerprint(table: DataFrame) -> tuple[int, str]:
    """Return the row count of `table`, and a hash that does not depend on the row order."""
    # xxhash64 skips NULLs, so their positions are hashed separately.
    row_hash = functions.xxhash64(*map(functions.isnull, table.columns), *table.columns)
    hash_sum = functions.sum(row_hash.cast("decimal(38, 0)"))
    [(row_count, table_hash)] = table.select(functions.count("*"), hash_sum).collect()
    return row_count, f"{table_hash} of {', '.join(table.columns)}"


def _list_directory(spark: SparkSession, location: str) -> dict[str, list[str]]:
    """Return paths by normalized table name. Hadoop lists any file system that Spark reads."""
    jvm: Any = spark._jvm
    directory = jvm.org.apache.hadoop.fs.Path(location)
    file_system = directory.getFileSystem(spark._jsc.hadoopConfiguration())
    if not file_system.exists(directory):
        raise UserError(f"{location} does not exist. Name the records' directory with --records.")
    paths_by_name = defaultdict(list)
    for entry in file_system.listStatus(directory):
        file_name = entry.getPath().getName().lower()
        if file_name.endswith(".parquet") or entry.isDirectory():
            table_name = parse_table_name(file_name.removesuffix(".parquet"))
            paths_by_name[normalize_column_name(table_name)].append(entry.getPath().toString())
    return paths_by_name


def _list_database(spark: SparkSession, database: str) -> dict[str, list[str]]:
    """Return qualified table names by normalized table name."""
    if not spark.catalog.databaseExists(database):
        raise UserError(
            f"'{database}' is neither a directory nor a database in Spark's catalog. "
            "Name one with --records."
        )
    return {
        normalize_column_name(table.name): [f"{database}.{_quote_spark_identifier(table.name)}"]
        for table in spark.catalog.listTables(database)
    }


def _select_columns(table: DataFrame, spec: TableSpec, location: str) -> DataFrame:
    """Project `table` to the columns of `spec`, under their canonical names.

    The workers never see the other columns, so the check for unread columns happens here.
    """
    indices = find_columns(table.columns, spec.columns)
    for column in spec.columns:
        if column.required and column.name not in indices:
            raise UserError(
                f"{location} has no column {column.name}. Add it, or rename one, in a view."
            )
    if detectors := get_detectors(spec.step, spec.columns):
        text_columns = (_get_column(name).cast("string") for name in table.columns)
        sample_rows = table.select(*text_columns).take(SAMPLE_ROW_COUNT)
        layout = TableLayout(Path(location), table.columns, 0, indices)
        layout = assign_time_columns(layout, spec.columns, sample_rows)
        try:
            validate_unread_columns(layout, sample_rows, detectors, ColumnOverrides(), spec.name)
        except UserError as error:
            raise UserError(
                f"{error}\nSpark takes no such options: rename or drop the column in a view."
            ) from None
        indices = layout.positions
    names = (column.name for column in spec.columns if column.name in indices)
    return table.select(*(_get_column(table.columns[indices[name]]).alias(name) for name in names))


def _concatenate_tables(first: DataFrame, second: DataFrame) -> DataFrame:
    return first.unionByName(second, allowMissingColumns=True)


def _get_column(name: str) -> Column:
    return functions.col(_quote_spark_identifier(name))


def _quote_spark_identifier(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
