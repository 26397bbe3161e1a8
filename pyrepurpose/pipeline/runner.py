"""Recompute the stale stages."""

import json
import logging
import time
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path

from pyrepurpose.core.errors import InsufficientDataError
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.pipeline.planner import Planner, StageStatus
from pyrepurpose.pipeline.run import Run, start_run
from pyrepurpose.warehouse.connection import open_read_only
from pyrepurpose.warehouse.outdated import warn_about_outdated_loads
from pyrepurpose.warehouse.settings import SettingChanges, read_settings
from pyrepurpose.warehouse.simulated import replace_simulated_data
from pyrepurpose.warehouse.sql import Connection, Sql, execute
from pyrepurpose.warehouse.stage import Stage, StageContext
from pyrepurpose.warehouse.tables import insert_rows

logger = logging.getLogger(__name__)


def plan_refresh(
    path: Path, changes: SettingChanges, *, limits: ResourceLimits
) -> list[StageStatus]:
    """Return the status that each stage would have after the setting `changes`."""
    with open_read_only(path, limits) as connection:
        return Planner(connection, read_settings(connection, changes)).plan_stages()


def refresh_results(
    path: Path,
    changes: SettingChanges,
    command: str = "refresh",
    *,
    limits: ResourceLimits,
) -> list[StageStatus]:
    """Store the setting `changes`, and run the stale stages of `refresh` and of `command`.

    Returns the resulting status of those stages. If nothing is due, the file is not rewritten.
    """
    commands = {"refresh", command}
    selects_spark = changes.get("engine") == "spark"  # needs no load, so the file may not exist
    statuses = None if selects_spark else _get_statuses_if_idle(path, changes, commands, limits)
    if statuses is not None:
        _log_skipped_stages(statuses)
        logger.info("Nothing to recompute.")
        return statuses
    with (
        start_run(path, command, changes, limits=limits) as run,
        replace_simulated_data(run.connection) if selects_spark else nullcontext(),
    ):
        recompute_stale_stages(run, commands)
        statuses = _select_statuses(run.planner.get_statuses(), commands)
    _log_skipped_stages(statuses)
    return statuses


def recompute_stale_stages(run: Run, commands: set[str]) -> None:
    """Run each due stage of `commands`, in topological order."""
    for stage in run.planner.stages:
        if stage.command in commands:
            status = run.planner.get_status(stage)
            if _is_due(status, commands):
                _recompute_stage(run, stage)
            elif status.state == "current":
                logger.info("%s: up to date", stage.name)


def _get_statuses_if_idle(
    path: Path, changes: SettingChanges, commands: set[str], limits: ResourceLimits
) -> list[StageStatus] | None:
    """Return the statuses of the stages of `commands`, or None if the file must be written."""
    with open_read_only(path, limits) as connection:
        warn_about_outdated_loads(connection)
        settings = read_settings(connection, changes)
        planner = Planner(connection, settings)
        if settings != read_settings(connection) or any(
            _is_due(status, commands)
            for status in _select_statuses(planner.plan_stages(), commands)
        ):
            return None
        return _select_statuses(planner.get_statuses(), commands)


def _select_statuses(statuses: list[StageStatus], commands: set[str]) -> list[StageStatus]:
    return [status for status in statuses if status.stage.command in commands]


def _is_due(status: StageStatus, commands: set[str]) -> bool:
    must_poll = status.stage.has_external_input and commands == {"refresh"}
    return status.state in ("stale", "not run") or must_poll


def _recompute_stage(run: Run, stage: Stage) -> None:
    start_time = time.perf_counter()
    _clear_outputs(run.connection, stage)
    skip_reason = run.planner.find_skip_reason(stage)
    if not skip_reason:
        try:
            _run_stage(stage, StageContext(run.connection, run.settings, run.limits))
        except InsufficientDataError as error:
            skip_reason = str(error)
            _clear_outputs(run.connection, stage)
    run.planner.invalidate_hashes(stage.outputs)
    fingerprint = json.dumps(run.planner.compute_fingerprint(stage), sort_keys=True)
    seconds = time.perf_counter() - start_time
    row = (run.run_id, stage.name, seconds, skip_reason, fingerprint)
    insert_rows(run.connection, "meta.stage_run", [row])
    if not skip_reason:
        logger.info("%s: computed in %.1f s", stage.name, seconds)


def _run_stage(stage: Stage, context: StageContext) -> None:
    if stage.run:
        stage.run(context)
    for table, view in stage.materializes.items():
        statement = "INSERT INTO $table BY NAME FROM $view"
        execute(context.connection, statement, table=Sql(table), view=Sql(view))


def _clear_outputs(connection: Connection, stage: Stage) -> None:
    for table in stage.outputs:
        execute(connection, "DELETE FROM $table", table=Sql(table))


def _log_skipped_stages(statuses: list[StageStatus]) -> None:
    names_by_reason = defaultdict(list)
    for status in statuses:
        if status.state == "skipped":
            names_by_reason[status.reason].append(status.stage.name)
    for reason, names in names_by_reason.items():
        logger.info("Skipped %s: %s", ", ".join(names), reason)
