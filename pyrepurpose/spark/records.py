"""Partition the records by patient, and aggregate what the tasks compute."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, reduce
from math import ceil

import pyarrow as pa
import pyarrow.parquet
from pyspark import RDD, StorageLevel
from pyspark.sql import Column, DataFrame, SparkSession, functions

from pyrepurpose.analysis.drug_effects.batch import PatientBatch
from pyrepurpose.analysis.drug_effects.design_spec import CohortCounts, DesignSpec
from pyrepurpose.analysis.drug_effects.sums import add_sums
from pyrepurpose.core.errors import UserError
from pyrepurpose.spark.partition import PartitionSummary, load_partition, read_partition_batches
from pyrepurpose.spark.source import SparkExport
from pyrepurpose.warehouse.loads import Load

_VOCABULARY_PARTITION_COUNT = 16
_REDUCTION_DEPTH = 3  # limits the Gram matrices that the driver holds at once


@dataclass(frozen=True)
class SparkBatches:
    """A `BatchCollection` that is persisted on the workers' disks."""

    batches: RDD

    def aggregate[Sums](self, summarize: Callable[[PatientBatch], Sums]) -> Sums:
        """Apply `summarize` on the workers, and add the results in a tree."""
        return self.batches.map(summarize).treeReduce(add_sums, depth=_REDUCTION_DEPTH)


@dataclass(frozen=True)
class SparkRecords:
    """A `RecordSource` over one loaded database per partition."""

    counts: CohortCounts
    databases: RDD  # of file contents

    def count_cohort(self) -> CohortCounts:
        """Return the counts that the partitions' loads reported."""
        return self.counts

    def build_batches(self, spec: DesignSpec) -> SparkBatches:
        """Compute the batches of `spec` now, so that concurrent fits do not each compute them."""
        batches = self.databases.flatMap(partial(read_partition_batches, spec=spec))
        batches.persist(StorageLevel.DISK_ONLY).count()
        return SparkBatches(batches)


def partition_records(
    spark: SparkSession, export: SparkExport, template: bytes, rows_per_partition: int, load: Load
) -> SparkRecords:
    """Shuffle `export` by patient, and load each partition into a database of its own.

    Args:
        spark: The session.
        export: The records, and the vocabulary, which is broadcast.
        template: A database file with the terms and settings.
        rows_per_partition: The approximate size of a partition.
        load: Records the dropped rows and unknown terms of all partitions.
    """
    row_count = sum(table.count() for table in export.records.values())
    partition_count = max(1, ceil(row_count / rows_per_partition))
    spark.conf.set(
        "spark.sql.shuffle.partitions", max(partition_count, _VOCABULARY_PARTITION_COUNT)
    )
    record_files = [
        _encode_partitions(name, table, partition_count) for name, table in export.records.items()
    ]
    vocabulary_files = [
        file
        for name, table in export.vocabulary.items()
        for file in _encode_partitions(name, table, _VOCABULARY_PARTITION_COUNT).values().collect()
    ]
    broadcast = spark.sparkContext.broadcast((template, vocabulary_files))
    record_format = export.record_format  # `export` cannot be pickled

    def load_files(files: Iterable[tuple[str, bytes]]) -> tuple[PartitionSummary, bytes]:
        shared_template, shared_files = broadcast.value
        return load_partition(shared_template, record_format, [*files, *shared_files])

    partitions = reduce(RDD.union, record_files).groupByKey(partition_count).values()
    loaded = partitions.map(load_files).persist(StorageLevel.DISK_ONLY)
    summary = loaded.keys().treeReduce(add_sums)
    _validate_summary(summary)
    _record_summary(load, summary)
    return SparkRecords(summary.counts, loaded.values())


def _encode_partitions(name: str, table: DataFrame, partition_count: int) -> RDD:
    """Return (partition index, (`name`, Parquet content)), hashed on the first column."""

    def encode_parquet(rows: pa.Table) -> pa.Table:
        buffer = pa.BufferOutputStream()
        pyarrow.parquet.write_table(rows.drop_columns("part"), buffer, compression="zstd")
        return pa.table({"part": rows["part"][:1], "file": [buffer.getvalue().to_pybytes()]})

    index = functions.pmod(functions.xxhash64(_normalize_id(table)), functions.lit(partition_count))
    files = (
        table.withColumn("part", index)
        .groupBy("part")
        .applyInArrow(encode_parquet, "part long, file binary")
    )
    return files.rdd.map(lambda row: (row.part, (name, bytes(row.file))))


def _normalize_id(table: DataFrame) -> Column:
    """Return a key that is equal for ids that the load merges or compares.

    Such ids, as 7, 7.0, ' 7' and 007, or A7 and a7, must be in the same partition.
    """
    name, data_type = table.dtypes[0]
    value = functions.col(name)
    if data_type in ("float", "double"):
        value = value.try_cast("decimal(38, 0)")
    return functions.regexp_replace(functions.lower(value.cast("string")), r"[^1-9a-z]", "")


def _validate_summary(summary: PartitionSummary) -> None:
    """Raise if a partition was rejected, or if the partitions' loads are inconsistent."""
    if summary.errors:
        raise UserError(f"Spark cannot load the records. {summary.errors.most_common(1)[0][0]}")
    # A missing unit is inferred from the values, so partitions can decide differently.
    for lab, code, test, is_kept in summary.unitless:
        if is_kept and (lab, code, test, False) in summary.unitless:
            raise UserError(
                f"Some results of {lab} have no unit, and it cannot be inferred from their values. "
                "Fill in their unit, or exclude them in a view."
            )


def _record_summary(load: Load, summary: PartitionSummary) -> None:
    dropped_by_step: dict[str, Counter[str]] = defaultdict(Counter)
    for (step, outcome, reason), row_count in summary.attrition.items():
        dropped_by_step[step][reason or ""] += row_count if outcome == "dropped" else 0
    for step, dropped in sorted(dropped_by_step.items()):
        load.record_attrition(step, summary.attrition[step, "kept", None], dropped)
    terms_by_type = defaultdict(list)
    for (term_type, term, detail), row_count in summary.unmapped.items():
        terms_by_type[term_type].append((term, detail, row_count))
    for term_type, terms in sorted(terms_by_type.items()):
        load.record_unmapped(term_type, terms)
