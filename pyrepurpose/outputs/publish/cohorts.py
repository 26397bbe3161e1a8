"""Identify the cohort that the results were fitted to, and compare it with released cohorts."""

import hashlib
import json
from dataclasses import dataclass

import duckdb

from pyrepurpose import __version__
from pyrepurpose.core.privacy import MIN_CELL_SIZE
from pyrepurpose.spark.stage import TERM_TABLES
from pyrepurpose.warehouse.sql import (
    Connection,
    fetch_rows,
    fetch_scalar,
    has_rows,
    run_script,
)
from pyrepurpose.warehouse.tables import compute_content_hash

EFFECTS_STAGE = "drug effects"
_SPARK_INPUT_TABLE = "meta.spark_input"
_RECORD_TABLES = ("ehr.lab_result", "ehr.patient", "ehr.prescription")
_EMPTY_HASH_PREFIX = "0:"  # a content hash starts with the row count


@dataclass(frozen=True)
class CohortComparison:
    """The current cohort's identity, and its relation to the released cohorts.

    Attributes:
        salt: The secret of the release history, which salts every digest.
        digest: Identifies the cohort's records.
        is_similar_to_released: Whether it may differ from a released cohort by 1 to 10 patients.
        has_new_sketch: Whether the temporary table `current_sketch` has rows to store.
    """

    salt: str
    digest: str
    is_similar_to_released: bool
    has_new_sketch: bool


def fetch_record_hashes(connection: Connection, run_id: int) -> dict[str, str]:
    """Map each non-empty record table to its hash when the effects of `run_id` were fitted."""
    fingerprint = fetch_scalar(
        connection,
        "SELECT fingerprint FROM meta.stage_run WHERE stage = $stage AND run_id <= $run_id "
        "ORDER BY run_id DESC LIMIT 1",
        stage=EFFECTS_STAGE,
        run_id=run_id,
    )
    hashes = json.loads(fingerprint or "{}")
    # The other engine's tables keep their rows, although the fit does not read them.
    tables = [_SPARK_INPUT_TABLE] if hashes.get("setting engine") == "spark" else _RECORD_TABLES
    return {
        table: hashes[table]
        for table in tables
        if table in hashes and not hashes[table].startswith(_EMPTY_HASH_PREFIX)
    }


def compare_cohort(
    connection: Connection, run_id: int, salt: str, are_effects_stale: bool
) -> CohortComparison:
    """Compare the cohort of `run_id` with every released cohort.

    Creates the temporary tables `current_count` and `current_sketch`. The sketch needs the patient
    rows that the effects were fitted to. Without them, on Spark or after another load, cohorts are
    compared by their counts.
    """
    record_hashes = fetch_record_hashes(connection, run_id)
    is_on_spark = _SPARK_INPUT_TABLE in record_hashes
    spark_query = "FROM meta.spark_input WHERE table_name NOT LIKE 'vocab.%' ORDER BY ALL"
    digest = compute_digest(
        salt, fetch_rows(connection, spark_query) if is_on_spark else record_hashes
    )
    mapping_hashes = [
        compute_content_hash(connection, table) for table in (*TERM_TABLES, "meta.setting")
    ]
    parameters = {
        "salt": salt,
        "cohort_digest": digest,
        "mapping_digest": compute_digest(__version__, duckdb.__version__, mapping_hashes),
        "min_cell_size": MIN_CELL_SIZE,
    }
    run_script(connection, "publish/count_cohort", **parameters)
    has_new_sketch = (
        not is_on_spark
        and not has_rows(
            connection, "meta.cohort_sketch WHERE cohort_digest = $digest", digest=digest
        )
        and (not are_effects_stale or _has_expected_hashes(connection, record_hashes))
    )
    if has_new_sketch:
        run_script(connection, "publish/sketch_cohort", **parameters)
    is_released = has_rows(connection, "meta.release WHERE cohort_digest = $digest", digest=digest)
    is_similar = not is_released and bool(
        run_script(connection, "publish/find_similar_cohorts", **parameters).fetchall()
    )
    return CohortComparison(salt, digest, is_similar, has_new_sketch)


def compute_digest(*values: object) -> str:
    """Return the hexadecimal SHA-256 digest of the JSON encoding of `values`."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _has_expected_hashes(connection: Connection, expected_hashes: dict[str, str]) -> bool:
    return all(
        compute_content_hash(connection, table) == expected_hash
        for table, expected_hash in expected_hashes.items()
    )
