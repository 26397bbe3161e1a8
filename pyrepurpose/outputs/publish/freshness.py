"""Which of the results to publish are stale."""

from dataclasses import dataclass

from pyrepurpose.core.errors import UserError
from pyrepurpose.pipeline.planner import Planner, StageStatus
from pyrepurpose.warehouse.outdated import format_update_commands
from pyrepurpose.warehouse.settings import read_settings
from pyrepurpose.warehouse.sql import Connection, has_rows

_MAX_LISTED_STAGES = 3


@dataclass(frozen=True)
class StaleStages:
    """The stale stages of one command, formatted for messages."""

    names: str
    update_commands: str  # the commands that make them current


@dataclass(frozen=True)
class Freshness:
    """The status of every stage.

    Attributes:
        statuses: One per stage, in topological order.
        stale_stages: By command, "refresh" before "evaluate". Omits a command with none.
    """

    statuses: list[StageStatus]
    stale_stages: dict[str, StaleStages]


def read_freshness(connection: Connection) -> Freshness:
    """Return the status of every stage. Raise `UserError` if the database has no results."""
    statuses = Planner(connection, read_settings(connection)).get_statuses()
    output_tables = (table for status in statuses for table in status.stage.outputs)
    if not any(has_rows(connection, table) for table in output_tables):
        raise UserError("There are no results yet. Load data, then run `pyrepurpose refresh`.")
    stages = [status.stage for status in statuses if status.state == "stale"]
    stale_stages = {
        command: StaleStages(_format_names(names), format_update_commands(connection, command))
        for command in ("refresh", "evaluate")
        if (names := [stage.name for stage in stages if stage.command == command])
    }
    return Freshness(statuses, stale_stages)


def _format_names(names: list[str]) -> str:
    listed_names = ", ".join(names[:_MAX_LISTED_STAGES])
    omitted_count = len(names) - _MAX_LISTED_STAGES
    return f"{listed_names} and {omitted_count} more" if omitted_count > 0 else listed_names
