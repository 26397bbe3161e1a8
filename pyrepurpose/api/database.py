"""`Database`, with its methods that compute and write results."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from pyrepurpose.api.arguments import (
    EngineName,
    PathArgument,
    PublicationFormat,
    SettingValues,
    validate_arguments,
)
from pyrepurpose.api.base import wrap_public_method
from pyrepurpose.api.loads import LoadMethods
from pyrepurpose.api.queries import QueryMethods
from pyrepurpose.api.reports import DemoReport, StageReport
from pyrepurpose.api.unloads import UnloadMethods
from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import DEFAULT_LIMITS, DEFAULT_MEMORY_GB, ResourceLimits
from pyrepurpose.core.logging import suppress_logging
from pyrepurpose.outputs.publish.summary import PublicationReport
from pyrepurpose.outputs.queries.result_set import ResultSet

if TYPE_CHECKING:
    import pandas as pd

    from pyrepurpose.warehouse.settings import SettingChanges

_ACTIONS_BY_STATE = {"stale": "compute", "current": "keep", "skipped": "skip"}
_FORMATS_BY_SUFFIX: dict[str, PublicationFormat] = {".parquet": "parquet", ".csv": "csv"}


class Database[TableT = pd.DataFrame](LoadMethods, UnloadMethods, QueryMethods[TableT]):
    """One DuckDB file of inputs and results. The first load creates it.

    Each call opens and closes the file, so there is nothing to close. Methods raise `UserError`
    for invalid arguments and input, and send their messages to the logger "pyrepurpose".

    Args:
        path: The DuckDB file.
        threads: The number of threads that a call may use. None uses every core.
        memory_gb: The memory for records, in gigabytes. Larger work spills to disk.
        table_factory: Converts each `ResultSet` to the table that a method returns. None creates
            pandas DataFrames.
    """

    def __init__(
        self,
        path: PathArgument,
        threads: int | None = None,
        memory_gb: float = DEFAULT_MEMORY_GB,
        *,
        table_factory: Callable[[ResultSet], TableT] | None = None,
    ) -> None:
        validate_arguments(
            Database.__init__, self, path, threads, memory_gb, table_factory=table_factory
        )
        thread_count = DEFAULT_LIMITS.thread_count if threads is None else int(threads)
        self.path = Path(path)
        self.limits = ResourceLimits(thread_count, float(memory_gb))
        self.table_factory = table_factory

    def __repr__(self) -> str:
        return (
            f"Database({str(self.path)!r}, threads={self.limits.thread_count}, "
            f"memory_gb={self.limits.memory_gb:g})"
        )

    @wrap_public_method
    def refresh(
        self,
        settings: SettingValues | None = None,
        *,
        engine: EngineName | None = None,
        records: PathArgument | None = None,
        master: str | None = None,
    ) -> list[StageReport]:
        """Recompute the stale results, and return the status of each stage.

        Args:
            settings: New values by key, which are stored. None or "default" restores a default.
            engine: Fit the loaded records, or those on Spark. The choice is stored.
            records: For Spark: a directory of Parquet tables, or a Spark database. It implies
                `engine="spark"`.
            master: The URL of Spark's master.
        """
        from pyrepurpose.pipeline.runner import refresh_results

        changes = _create_setting_changes(settings, engine, records, master)
        statuses = refresh_results(self.path, changes, limits=self.limits)
        return [StageReport(status.stage.name, status.state, status.reason) for status in statuses]

    @wrap_public_method
    def plan_refresh(
        self,
        settings: SettingValues | None = None,
        *,
        engine: EngineName | None = None,
        records: PathArgument | None = None,
        master: str | None = None,
    ) -> TableT:
        """Return the stage, action and reason of each step that `refresh` would take.

        It takes the arguments of `refresh`, and changes nothing.
        """
        from pyrepurpose.pipeline.runner import plan_refresh

        changes = _create_setting_changes(settings, engine, records, master)
        rows = [
            (status.stage.name, _ACTIONS_BY_STATE[status.state], status.reason)
            for status in plan_refresh(self.path, changes, limits=self.limits)
            if status.stage.command == "refresh"
        ]
        return self._create_table(ResultSet.from_text(("stage", "action", "reason"), rows))

    @wrap_public_method
    def evaluate(
        self,
        settings: SettingValues | None = None,
        *,
        reference: str | None = None,
        long_format: bool = False,
    ) -> dict[str, TableT]:
        """Refresh, evaluate every method, and return the summaries.

        Args:
            settings: As for `refresh`.
            reference: The indication set to summarize. None selects the evaluation-only sets.
            long_format: If any ranking was evaluated, return the single section "evaluation"
                instead, with one row per metric.

        Returns:
            The sections "cross_validation", "lists", "evidence" and "controls".
        """
        from pyrepurpose.outputs.queries.evaluation import fetch_evaluation
        from pyrepurpose.pipeline.runner import refresh_results

        refresh_results(
            self.path, _create_setting_changes(settings), "evaluate", limits=self.limits
        )
        with self._open_read_only() as connection:
            return self._create_tables(fetch_evaluation(connection, reference, long_format))

    @wrap_public_method
    def publish(
        self,
        path: PathArgument,
        *,
        format: PublicationFormat | None = None,
        allow_stale: bool = False,
        reset_history: bool = False,
    ) -> PublicationReport:
        """Write the results without patients' rows or cells of 1 to 10 patients.

        Args:
            path: The DuckDB file, or the directory of Parquet or CSV files.
            format: None selects it by the suffix of `path`, and otherwise "duckdb".
            allow_stale: Publish although a refresh is due.
            reset_history: Delete the earlier releases and write the current figures. This is safe
                only if no reader of the output has seen an earlier release.
        """
        from pyrepurpose.outputs.publish.publish import publish_results

        path = Path(path)
        format = format or _FORMATS_BY_SUFFIX.get(path.suffix.lower())
        if format is None and path.is_dir():
            raise UserError(
                f"{path} is a directory. Name a file, or add --format parquet or --format csv."
            )
        return publish_results(
            self.path, path, format or "duckdb", allow_stale, reset_history, limits=self.limits
        )

    @wrap_public_method
    def write_report(self, path: PathArgument, *, reset_history: bool = False) -> PublicationReport:
        """Write the offline HTML report to `path`. `reset_history` is as for `publish`."""
        from pyrepurpose.outputs.report.page import write_report

        return write_report(self.path, Path(path), reset_history, limits=self.limits)

    @wrap_public_method
    def export_unknown_terms(self, path: PathArgument) -> int:
        """Write the unknown terms to the CSV file `path`, for `load_terms`. Return their count."""
        from pyrepurpose.outputs.queries.unknown_terms import export_unknown_terms

        with self._open_read_only() as connection:
            return export_unknown_terms(connection, Path(path))

    @wrap_public_method
    def run_demo(self) -> DemoReport[TableT]:
        """Simulate and load every input, refresh, evaluate, and write demo-report.html.

        It raises `UserError` if the database holds real data.
        """
        from pyrepurpose.outputs.queries.candidates import fetch_candidates
        from pyrepurpose.outputs.queries.demo import (
            DEMO_CANDIDATE_COUNT,
            DEMO_DISEASE,
            fetch_demo_evidence,
        )
        from pyrepurpose.outputs.report.page import write_report
        from pyrepurpose.pipeline.demo import run_demo

        run_demo(self.path, limits=self.limits)
        report_path = self.path.with_name("demo-report.html")
        with suppress_logging():
            write_report(self.path, report_path, limits=self.limits)
        with self._open_read_only() as connection:
            rows = fetch_candidates(connection, "disease", DEMO_DISEASE, limit=DEMO_CANDIDATE_COUNT)
            drug, evidence = fetch_demo_evidence(connection)
        return DemoReport(
            report_path, DEMO_DISEASE, self._create_table(rows), drug, self._create_tables(evidence)
        )


def _create_setting_changes(
    settings: SettingValues | None,
    engine: EngineName | None = None,
    records: PathArgument | None = None,
    master: str | None = None,
) -> SettingChanges:
    """Validate `settings`, with the Spark arguments taking precedence over their keys."""
    from pyrepurpose.warehouse.settings import validate_changes

    if records and Path(records).is_dir():
        records = Path(records).resolve()
    spark_settings = {
        "engine": engine or (records and "spark"),
        "spark_records": records,
        "spark_master": master,
    }
    overrides = {key: value for key, value in spark_settings.items() if value}
    return validate_changes({**(settings or {}), **overrides})
