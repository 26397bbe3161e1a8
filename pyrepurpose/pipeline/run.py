"""A run: one writing command, recorded in `meta.run` with its provenance."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from pyrepurpose import __version__
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.pipeline.planner import Planner
from pyrepurpose.warehouse.connection import open_for_write
from pyrepurpose.warehouse.settings import SettingChanges, Settings, read_settings, store_settings
from pyrepurpose.warehouse.sql import Connection, execute, fetch_rows, fetch_scalar
from pyrepurpose.warehouse.tables import insert_rows

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """The state of a writing command. Its `notices` are logged after the commit."""

    connection: Connection
    run_id: int
    settings: Settings
    limits: ResourceLimits
    planner: Planner
    notices: list[str] = field(default_factory=list)


@contextmanager
def start_run(
    path: Path,
    command: str,
    setting_changes: SettingChanges | None = None,
    *,
    limits: ResourceLimits,
) -> Iterator[Run]:
    """Open the database at `path` for writing. On exit, record the run and each stage's status."""
    started_at, start_time = datetime.now(UTC).replace(tzinfo=None), time.perf_counter()
    with open_for_write(path, limits) as connection:
        if setting_changes:
            store_settings(connection, setting_changes)
        settings = read_settings(connection)
        run_id = fetch_scalar(connection, "SELECT coalesce(max(run_id), 0) + 1 FROM meta.run")
        run = Run(connection, run_id, settings, limits, Planner(connection, settings))
        yield run
        _store_stage_statuses(run)
        file_hashes = fetch_rows(connection, "SELECT path, sha256 FROM meta.input_file ORDER BY 1")
        row = (
            run_id,
            command,
            started_at,
            time.perf_counter() - start_time,
            __version__,
            settings.seed,
            json.dumps(asdict(settings), sort_keys=True),
            json.dumps(dict(file_hashes)),
        )
        insert_rows(connection, "meta.run", [row])
    for notice in run.notices:
        logger.info(notice)


def _store_stage_statuses(run: Run) -> None:
    execute(run.connection, "DELETE FROM meta.stage_state")
    insert_rows(
        run.connection,
        "meta.stage_state",
        (
            (table, status.stage.name, status.stage.command, status.state, status.reason)
            for status in run.planner.get_statuses()
            for table in status.stage.outputs
        ),
    )
