"""Settings of the engine that fits drug effects."""

from dataclasses import dataclass

from pyrepurpose.warehouse.settings.definition import define_setting


@dataclass(frozen=True)
class SparkSettings:
    """Each description is also stored in `meta.setting`."""

    engine: str = define_setting(
        "local",
        "Where drug effects are fitted: from the loaded records, or on Spark from spark_records.",
        choices=("local", "spark"),
    )
    spark_records: str = define_setting(
        "", "The directory of Parquet tables, or the Spark database, that holds the records."
    )
    spark_master: str = define_setting(
        "local",
        "Spark's master, such as yarn or spark://HOST:7077; local runs on this machine's loopback.",
    )
    spark_partition_rows: int = define_setting(
        8_000_000,
        "The approximate number of rows that one Spark task loads.",
        value_range=(1_000, 50_000_000),
    )
