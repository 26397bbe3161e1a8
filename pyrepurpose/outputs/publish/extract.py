"""Build the extract: the database `published`, from which `publish` and `report` both write."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pyrepurpose import __version__
from pyrepurpose.core.formulas import replace_control_characters_sql
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.core.privacy import MIN_CELL_SIZE
from pyrepurpose.outputs.publish.catalog import fetch_column_types, list_tables
from pyrepurpose.outputs.publish.freshness import Freshness
from pyrepurpose.outputs.publish.releases import Release, ReleasePlan, plan_release, record_release
from pyrepurpose.outputs.publish.summary import PublicationReport
from pyrepurpose.warehouse.connection import STORAGE_VERSION
from pyrepurpose.warehouse.definitions import append_comment_statements, load_views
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
    read_sql_script,
    run_script,
)
from pyrepurpose.warehouse.tables import insert_rows

logger = logging.getLogger(__name__)

_SMALL_CELL_RANGE = f"1 to {MIN_CELL_SIZE - 1}"
DISCLAIMER = (
    "Candidates are hypotheses for study, not treatment advice. "
    f"Counts of {_SMALL_CELL_RANGE} patients, and the estimates that rest on them, are suppressed. "
    "Other counts of patients in health records are rounded."
)
MANIFEST_TABLE = "meta.published_table"
PUBLICATION_TABLE = "meta.publication"
PUBLISHED_VIEWS = ("paper.score_term", "results.candidate_support", "results.control_summary")
_ROUNDED_COLUMNS = ("n_patients", "n_prescriptions", "n_results")
_COMMENT_OVERRIDES = {
    "results.drug_effect.status": "ok, inconclusive, suppressed, or why the sign is withheld",
    "results.drug_use.n_patients": "Patients with at least one; empty if it reveals a small cell",
    "meta.attrition.n_rows": "How many rows. For records and the survey, read and kept are rounded "
    "to 100, dropped to 5, and small counts are empty",
}


@dataclass(frozen=True)
class ExtractRequest:
    """The arguments of one `publish` or `report`.

    Attributes:
        database_path: The working file, in which the release is recorded.
        output_path: The final destination, for the `PublicationReport`.
        freshness: The status of the working file's stages.
        reset_history: Whether to delete the earlier releases instead of comparing with them.
        limits: The threads and memory that DuckDB may use.
    """

    database_path: Path
    output_path: Path
    freshness: Freshness
    reset_history: bool
    limits: ResourceLimits


def create_extract(
    connection: Connection, request: ExtractRequest, extract_path: Path | None = None
) -> PublicationReport:
    """Build the database `published` at `extract_path`, or in memory, and make it current.

    The working file is detached from `connection`. New results from records are recorded as a
    release before this returns, so no output exists without its row in `meta.release`.
    """
    freshness = request.freshness
    has_simulated_data = is_simulated(connection)
    _stage_tables(connection, has_simulated_data)
    tables = list_tables(connection, "staged")
    plan = plan_release(connection, freshness.statuses, tables, request.reset_history)
    _copy_tables(connection, tables, plan, extract_path)
    _copy_comments(connection)
    report = _build_report(connection, request, plan.held_release)
    _log_caveats(connection, report, freshness)

    execute(connection, "USE published; DETACH warehouse")
    manifest = _build_manifest(connection, plan, freshness)
    stale_tables = [table for table, _, state, _ in manifest if state == "stale"]
    record_release(
        connection, request.database_path, plan, stale_tables, report.is_stale, request.limits
    )
    source_run = plan.held_release or plan
    publication = (
        __version__,
        plan.run_id,
        plan.run_started_at,
        has_simulated_data,
        report.is_stale,
        DISCLAIMER,
        report.is_held_back,
        source_run.run_id,
        source_run.run_started_at,
    )
    create_metadata_tables(connection)
    insert_rows(connection, PUBLICATION_TABLE, [publication])
    insert_rows(connection, MANIFEST_TABLE, manifest)
    for view in PUBLISHED_VIEWS:
        execute(connection, load_views()[view].sql)
    return report


def create_metadata_tables(connection: Connection) -> None:
    """Create `PUBLICATION_TABLE` and `MANIFEST_TABLE`, empty and with their comments."""
    script = read_sql_script("publish/create_metadata_tables")
    execute(connection, append_comment_statements(script))


def _stage_tables(connection: Connection, has_simulated_data: bool) -> None:
    """Fill `staged` in memory: results that are later held back must never reach the file."""
    execute(connection, "ATTACH ':memory:' AS staged")
    run_script(connection, "publish/find_unknown_drugs", is_simulated=has_simulated_data)
    run_script(connection, "publish/create_privacy_macros", min_cell_size=MIN_CELL_SIZE)
    run_script(connection, "publish/find_small_cells")
    run_script(connection, "publish/stage_tables")


def _copy_tables(
    connection: Connection, tables: list[str], plan: ReleasePlan, extract_path: Path | None
) -> None:
    """Move `tables` from `staged` to `published`. A withheld table gets its snapshot's rows."""
    if extract_path:
        statement = "ATTACH $path AS published (STORAGE_VERSION $version)"
        execute(connection, statement, path=extract_path, version=STORAGE_VERSION)
    else:
        execute(connection, "ATTACH ':memory:' AS published")
    for table in tables:
        staged_table = Sql(f"staged.{table}")
        if table not in plan.withheld_tables:
            query = _build_sanitized_query(connection, staged_table)
        elif snapshot := plan.snapshots.get(table):
            query = bind_parameters(
                "(FROM $table LIMIT 0) UNION ALL BY NAME FROM $snapshot",
                table=staged_table,
                snapshot=snapshot,
            )
        else:
            query = bind_parameters("FROM $table LIMIT 0", table=staged_table)
        execute(
            connection,
            "CREATE SCHEMA IF NOT EXISTS published.$schema; "
            "CREATE TABLE published.$table AS $query; DROP TABLE staged.$table",
            schema=Sql(table.partition(".")[0]),
            table=Sql(table),
            query=query,
        )
    execute(connection, "DETACH staged")


def _build_sanitized_query(connection: Connection, table: Sql) -> Sql:
    """Select `table` without unknown drugs, exact patient counts or control characters."""
    column_types = fetch_column_types(connection, table)
    columns = []
    for name, data_type in column_types.items():
        column = quote_identifier(name)
        expression: str = column
        if name in _ROUNDED_COLUMNS:
            expression = f"CAST(round_count({column}) AS {data_type})"
        elif data_type == "VARCHAR":
            expression = replace_control_characters_sql(column)
        columns.append(Sql(f"{expression} AS {column}"))
    return bind_parameters(
        "SELECT $columns FROM (FROM $table WHERE $condition ORDER BY rowid)",
        columns=join_sql(columns),
        table=table,
        condition=Sql("drug NOT IN (FROM unknown_drug)" if "drug" in column_types else "true"),
    )


def _copy_comments(connection: Connection) -> None:
    statements = []
    for table, column, comment in run_script(connection, "publish/select_comments").fetchall():
        target = f"TABLE published.{table}"
        if column:
            target = f"COLUMN published.{table}.{quote_identifier(column)}"
        text = _COMMENT_OVERRIDES.get(f"{table}.{column}", comment)
        if column in _ROUNDED_COLUMNS:
            text += ". Rounded to 5"
        statements.append(
            bind_parameters("COMMENT ON $target IS $text", target=Sql(target), text=text)
        )
    execute(connection, join_sql(statements, ";"))


def _build_manifest(
    connection: Connection, plan: ReleasePlan, freshness: Freshness
) -> Sequence[tuple[str, int, str | None, str | None]]:
    """Return the rows of `MANIFEST_TABLE`. A table that no stage writes has no state or command."""
    stage_columns = {
        table: (plan.get_published_state(table, status.state), status.stage.command)
        for status in freshness.statuses
        for table in status.stage.outputs
    }
    manifest = []
    for table in list_tables(connection):
        row_count = fetch_scalar(connection, "SELECT count(*) FROM $table", table=Sql(table))
        state, command = stage_columns.get(table, (None, None))
        manifest.append((table, row_count, state, command))
    return manifest


def _build_report(
    connection: Connection, request: ExtractRequest, held_release: Release | None
) -> PublicationReport:
    is_stale = "refresh" in request.freshness.stale_stages
    suppressed_counts, notice = {}, None
    if held_release:
        is_stale |= held_release.is_stale
        notice = (
            "Held back the records' new figures: too few patients are known to differ from an "
            "earlier release, and the difference could show what they take. Drug effects, scores, "
            f"candidates and their evaluation are those of run {held_release.run_id} "
            f"({held_release.run_started_at:%Y-%m-%d})."
        )
    else:
        rows = fetch_rows(connection, read_sql_script("publish/count_suppressed"))
        suppressed_counts = {category: count for category, count in rows if count}
    return PublicationReport(
        path=request.output_path,
        is_stale=is_stale,
        is_held_back=held_release is not None,
        suppressed_counts=suppressed_counts,
        unknown_drug_count=fetch_scalar(connection, "SELECT count(*) FROM unknown_drug"),
        hold_back_notice=notice,
    )


def _log_caveats(connection: Connection, report: PublicationReport, freshness: Freshness) -> None:
    """Log what the output omits, and which of its results are stale."""
    if name_count := report.unknown_drug_count:
        logger.warning(
            f"Held back {name_count:,} drug name{'s' * (name_count > 1)} that no vocabulary "
            "contains: free text can identify a patient. To approve a name, run `pyrepurpose "
            "status --export terms.csv`, fill in its maps_to, run `pyrepurpose load terms "
            "terms.csv`, then load the records again and refresh."
        )
    if report.is_held_back:
        logger.warning(
            f"{report.hold_back_notice} They follow new records, settings, terms and knowledge "
            f"again once {MIN_CELL_SIZE} or more patients have changed. {PUBLICATION_TABLE} "
            "marks this."
        )
    elif report.suppressed_counts:
        counts = (f"{category} {count:,}" for category, count in report.suppressed_counts.items())
        logger.warning(f"Suppressed for {_SMALL_CELL_RANGE} patients: {', '.join(counts)}.")
        if "candidates" in report.suppressed_counts and has_rows(connection, "results.lab_fit"):
            logger.info(
                "No candidate depends on a small cell when min_patients_per_drug is "
                f"{MIN_CELL_SIZE} or more."
            )
    for stale in freshness.stale_stages.values():
        logger.warning(f"Stale, and marked so: {stale.names}. Run {stale.update_commands}.")
