"""Start a Spark session, and translate its exceptions into messages without patient data."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import ResourceLimits

try:
    from py4j.protocol import Py4JError
    from pyspark.errors import AnalysisException, PySparkException
    from pyspark.sql import SparkSession
except ModuleNotFoundError:
    raise UserError(
        "The Spark engine needs Java 17 and PySpark: in the source directory, run "
        '`pip install ".[spark]"`. `refresh --engine local` uses the loaded records instead.'
    ) from None

_MIN_LOCAL_DRIVER_GB = 2
_SESSION_OPTIONS = {
    "spark.app.name": "pyrepurpose",
    "spark.driver.maxResultSize": "0",  # OMOP's vocabulary is collected on the driver
    "spark.log.level": "OFF",  # a logged error may contain patient data
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.int96RebaseModeInRead": "CORRECTED",
    "spark.sql.session.timeZone": "UTC",
    "spark.ui.showConsoleProgress": "false",
}
# By a substring of Spark's stack trace. The first match applies.
_FAILURE_MESSAGES = {
    "JAVA_GATEWAY_EXITED": "Java did not start. Install Java 17 or later, or set JAVA_HOME.",
    "No module named": "a worker lacks pyrepurpose. Install it for PYSPARK_PYTHON on each worker.",
    "Master URL": "the master URL is invalid. Pass one such as --master spark://HOST:7077.",
    "stopped SparkContext": "the master did not respond. Check --master.",
    "PARQUET": "a Parquet file is corrupt, or has a type that Spark cannot read.",
    "FAILED_READ_FILE": "a file is corrupt, or its schema differs from the other files'.",
    "No space left": "a worker's disk is full.",
}
_DEFAULT_FAILURE_MESSAGE = "a task failed repeatedly. Try a lower `--set spark_partition_rows`."


@contextmanager
def start_session(
    master: str, temp_directory: Path, limits: ResourceLimits
) -> Iterator[SparkSession]:
    """Yield a session on `master`. Spark's exceptions in the block become `UserError`.

    A local master binds to loopback, writes under `temp_directory`, and is sized by `limits`.
    """
    options = _SESSION_OPTIONS | {"spark.master": master}
    if master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        options |= {
            "spark.master": f"local[{limits.thread_count}]" if master == "local" else master,
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.memory": f"{max(limits.memory_gb, _MIN_LOCAL_DRIVER_GB) * 1000:.0f}m",
            "spark.local.dir": str(temp_directory),  # shuffle files contain patient data
            "spark.sql.warehouse.dir": str(temp_directory / "warehouse"),
            "spark.ui.enabled": "false",
        }
    try:
        with SparkSession.Builder().config(map=dict(options)).getOrCreate() as spark:
            yield spark
    except AnalysisException as error:  # concerns names and types, before any row is read
        raise UserError(f"Spark cannot read the records: {str(error).splitlines()[0]}") from None
    except (PySparkException, Py4JError) as error:
        raise UserError(f"Spark failed on {master}: {_describe_failure(str(error))}") from None


def _describe_failure(stack_trace: str) -> str:
    """Return a fixed message, because `stack_trace` may contain patient data."""
    messages = (message for text, message in _FAILURE_MESSAGES.items() if text in stack_trace)
    return next(messages, _DEFAULT_FAILURE_MESSAGE)
