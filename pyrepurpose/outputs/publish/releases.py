"""Hold back results that a differencing attack on two releases could attribute to a few patients.

A release is an output, of any format or path, with new results from records. The working file
stores a sketch of every released cohort, and snapshots of the last release's tables, which replace
the current tables during a hold-back.
"""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.outputs.publish.catalog import fetch_column_types, list_tables
from pyrepurpose.outputs.publish.cohorts import (
    EFFECTS_STAGE,
    CohortComparison,
    compare_cohort,
    compute_digest,
    fetch_record_hashes,
)
from pyrepurpose.pipeline.planner import StageStatus
from pyrepurpose.warehouse.connection import open_for_write
from pyrepurpose.warehouse.simulated import is_simulated
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    bind_parameters,
    execute,
    fetch_rows,
    fetch_scalar,
    has_rows,
    join_sql,
    quote_identifier,
    run_script,
)
from pyrepurpose.warehouse.tables import compute_content_hash, insert_rows

# Published tables that do not depend on health records. Every other table can be held back.
INDEPENDENT_TABLES = frozenset(
    {
        "meta.run",
        "paper.disease_sign",
        "results.ddr_score",
        "results.disease_group",
        "results.disease_sign",
        "results.disease_sign_detail",
        "results.drug_group",
        "results.known_indication",
        "results.lab_correlation",
        "results.leave_disease_out",
        "results.source_weight",
    }
)
_MOVES_TABLE = "results.candidate_move"
_SNAPSHOT_PREFIX = "meta.released_"
_SALT_BYTES = 16


class Release(NamedTuple):
    """A row of `meta.release`. `stale_tables` is a JSON list."""

    release_id: int
    run_id: int
    run_started_at: datetime
    salt: str
    cohort_digest: str
    content_digest: str
    stale_tables: str
    is_stale: bool


@dataclass(frozen=True)
class ReleasePlan:
    """Which published tables get current rows, and which get the last release's.

    Attributes:
        run_id: The working file's current run.
        run_started_at: When that run started, in UTC.
        dependent_tables: The published tables that can depend on records.
        withheld_tables: Those of them that are read from `snapshots`, or else are empty.
        snapshots: Maps a published table to the table that stores its last released rows.
        last_release: None if there is no earlier release.
        held_release: `last_release` during a hold-back, else None.
        cohort: None if the results depend on no real records.
        reset_history: Whether recording the release deletes the earlier ones.
    """

    run_id: int
    run_started_at: datetime
    dependent_tables: list[str]
    withheld_tables: set[str]
    snapshots: dict[str, Sql]
    last_release: Release | None
    held_release: Release | None
    cohort: CohortComparison | None
    reset_history: bool

    def get_published_state(self, table: str, state: str) -> str:
        """Return the published state of `table`, whose state in the working file is `state`."""
        if self.held_release and table in self.withheld_tables:
            return "stale" if table in json.loads(self.held_release.stale_tables) else "held back"
        return state


def plan_release(
    connection: Connection,
    statuses: Sequence[StageStatus],
    tables: Sequence[str],
    reset_history: bool,
) -> ReleasePlan:
    """Decide which of the published `tables` may contain their current rows.

    Args:
        connection: On the working file, with the macros of `create_privacy_macros.sql`.
        statuses: The status of every stage.
        tables: The qualified names of the tables to publish.
        reset_history: Whether to ignore the earlier releases.
    """
    releases = [
        Release(*row) for row in fetch_rows(connection, "FROM meta.release ORDER BY release_id")
    ]
    last_release = releases[-1] if releases else None
    [(run_id, started_at)] = fetch_rows(
        connection, "SELECT run_id, started_at FROM meta.current_run"
    )
    cohort = held_release = None
    if has_rows(connection, "results.lab_fit") and not is_simulated(connection):
        salt = last_release.salt if last_release else secrets.token_hex(_SALT_BYTES)
        are_effects_stale = any(
            status.stage.name == EFFECTS_STAGE and status.state == "stale" for status in statuses
        )
        cohort = compare_cohort(connection, run_id, salt, are_effects_stale)
        if cohort.is_similar_to_released and not reset_history:
            held_release = last_release
    dependent_tables = [table for table in tables if table not in INDEPENDENT_TABLES]
    stored_snapshots = [] if reset_history else _list_snapshots(connection)
    snapshots = {
        table: snapshot
        for table in dependent_tables
        if (snapshot := _get_snapshot_name(table)) in stored_snapshots
    }
    withheld_tables = set(dependent_tables)
    if not held_release:
        withheld_tables &= _find_tables_of_other_records(connection, statuses, run_id, releases)
        snapshots.pop(_MOVES_TABLE, None)  # its ranks are not the current ranking's
    return ReleasePlan(
        run_id=run_id,
        run_started_at=started_at,
        dependent_tables=dependent_tables,
        withheld_tables=withheld_tables,
        snapshots=snapshots,
        last_release=last_release,
        held_release=held_release,
        cohort=cohort,
        reset_history=reset_history,
    )


def record_release(
    connection: Connection,
    database_path: Path,
    plan: ReleasePlan,
    stale_tables: Sequence[str],
    is_stale: bool,
    limits: ResourceLimits,
) -> None:
    """Store the cohort and snapshots of the published tables, unless they are already stored.

    A release is not a run, and no stage reads it, so it makes no result stale.

    Args:
        connection: On the extract, with the temporary tables of `compare_cohort`.
        database_path: The working file, which `connection` must have detached.
        plan: From `plan_release`. Nothing is stored during a hold-back or without a cohort.
        stale_tables: The published tables whose state is stale.
        is_stale: Whether a refresh is due.
        limits: The threads and memory of the writer.

    Raises:
        UserError: If another process recorded a release since `plan` was made.
    """
    cohort, last_release = plan.cohort, plan.last_release
    if cohort is None or plan.held_release:
        return
    hashes = {table: compute_content_hash(connection, table) for table in plan.dependent_tables}
    content_digest = compute_digest(cohort.digest, hashes, stale_tables, is_stale)
    is_recorded = last_release and last_release.content_digest == content_digest
    if is_recorded and not cohort.has_new_sketch and not plan.reset_history:
        return
    last_id = last_release.release_id if last_release else 0
    release = Release(
        release_id=last_id + 1,
        run_id=plan.run_id,
        run_started_at=plan.run_started_at,
        salt=cohort.salt,
        cohort_digest=cohort.digest,
        content_digest=content_digest,
        stale_tables=json.dumps(stale_tables),
        is_stale=is_stale,
    )
    with open_for_write(database_path, limits) as writer:
        if fetch_scalar(writer, "SELECT coalesce(max(release_id), 0) FROM meta.release") != last_id:
            raise UserError(
                f"A concurrent `publish` or `report` recorded a release in {database_path}. "
                "Nothing was written. Run the command again."
            )
        if plan.reset_history:
            run_script(writer, "publish/reset_history", cohort_digest=cohort.digest)
        insert_rows(writer, "meta.release", [release])
        statement = "DELETE FROM meta.cohort_count WHERE cohort_digest = $digest"
        execute(writer, statement, digest=cohort.digest)
        _copy_rows(connection, "current_count", writer, Sql("INSERT INTO meta.cohort_count"))
        _copy_rows(connection, "current_sketch", writer, Sql("INSERT INTO meta.cohort_sketch"))
        for snapshot in _list_snapshots(writer):
            execute(writer, "DROP TABLE $snapshot", snapshot=snapshot)
        for table in plan.dependent_tables:
            _store_snapshot(connection, table, writer)


def _find_tables_of_other_records(
    connection: Connection,
    statuses: Sequence[StageStatus],
    run_id: int,
    releases: Sequence[Release],
) -> set[str]:
    """Return the tables computed from earlier records, which may differ by only a few patients."""

    def fetch_stage_hashes(stage: str, offset: int = 0) -> dict[str, str]:
        """Return the record hashes at the last completed run of `stage`, or `offset` before it."""
        query = """
            SELECT run_id FROM meta.stage_run WHERE stage = $stage AND skipped_because IS NULL
            ORDER BY run_id DESC LIMIT 1 OFFSET $offset"""
        stage_run_id = fetch_scalar(connection, query, stage=stage, offset=offset)
        return fetch_record_hashes(connection, stage_run_id or 0)

    allowed_hashes = [{}, fetch_record_hashes(connection, run_id)]
    tables = {
        table
        for status in statuses
        if status.state == "stale" and status.stage.command == "evaluate"
        if fetch_stage_hashes(status.stage.name) not in allowed_hashes
        for table in status.stage.outputs
    }
    # The moves contain the ranks of the previous ranking, which may have been held back.
    previous_hashes = fetch_stage_hashes("ranking", offset=1)
    if previous_hashes not in allowed_hashes and not any(
        fetch_record_hashes(connection, release.run_id) == previous_hashes
        for release in reversed(releases)
    ):
        tables.add(_MOVES_TABLE)
    return tables


def _store_snapshot(connection: Connection, table: str, writer: Connection) -> None:
    snapshot = _get_snapshot_name(table)
    _copy_rows(connection, table, writer, Sql(f"CREATE TABLE {snapshot} AS"))
    columns = map(quote_identifier, fetch_column_types(writer, snapshot))
    targets = [f"TABLE {snapshot}", *(f"COLUMN {snapshot}.{column}" for column in columns)]
    comment = f"As last published in {table}"
    statements = (
        bind_parameters("COMMENT ON $target IS $comment", target=Sql(target), comment=comment)
        for target in targets
    )
    execute(writer, join_sql(statements, ";"))


def _copy_rows(connection: Connection, table: str, writer: Connection, statement: Sql) -> None:
    """Stream `table` from `connection` into `statement`, an INSERT or CREATE without its query."""
    writer.register("copied_rows", connection.table(table).to_arrow_reader())
    execute(writer, "$statement FROM copied_rows", statement=statement)
    writer.unregister("copied_rows")


def _get_snapshot_name(table: str) -> Sql:
    return Sql(_SNAPSHOT_PREFIX + table.replace(".", "_"))


def _list_snapshots(connection: Connection) -> list[Sql]:
    return [Sql(table) for table in list_tables(connection) if table.startswith(_SNAPSHOT_PREFIX)]
