"""Loads that must be repeated, because terms or loading rules changed after they ran."""

import logging
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from pyrepurpose.warehouse.loads import DEFAULT_NAME
from pyrepurpose.warehouse.sql import (
    Connection,
    execute,
    fetch_rows,
    has_rows,
    run_script,
)

logger = logging.getLogger(__name__)

DEMO_COMMAND = "demo"
_TERM_DEPENDENT_KINDS = ("ehr", "effects", "controls")
_TABLES_BY_KIND = {
    "ehr": ("ehr.lab_result", "ehr.prescription"),
    "effects": ("knowledge.reported_effect", "knowledge.reported_use"),
    "controls": ("knowledge.loaded_control",),
    "indications": ("knowledge.loaded_indication",),
    "knowledge": (
        "knowledge.source",
        "knowledge.adverse_disease",
        "knowledge.published_indication",
    ),
}


@dataclass(frozen=True)
class OutdatedLoad:
    """A row of `meta.outdated_load`."""

    kind: str
    reason: str
    command: str  # the command that repeats it, without the input path


def invalidate_loads(
    connection: Connection, reason: str, kinds: Iterable[str] = _TERM_DEPENDENT_KINDS
) -> None:
    """Mark every load of `kinds` as outdated. A load that already is keeps its first reason."""
    run_script(connection, "warehouse/invalidate_loads", reason=reason, kinds=kinds)
    warn_about_outdated_loads(connection)


def mark_results_stale(connection: Connection) -> None:
    """Update `meta.stage_state` after a migration. Every fingerprint covers the program."""
    reason = "pyrepurpose was upgraded"
    if loads := _fetch_loads(connection):
        reason += f"; {_describe_loads(loads)}"
    execute(
        connection,
        "UPDATE meta.stage_state SET state = 'stale', reason = $reason "
        "WHERE state IN ('current', 'stale')",
        reason=reason,
    )


def get_outdated_tables(connection: Connection) -> dict[str, str]:
    """Map each table that an outdated load filled to the reason and the loads to repeat."""
    loads = _fetch_loads(connection)
    return {table: _describe_loads(loads) for load in loads for table in _TABLES_BY_KIND[load.kind]}


def format_update_commands(connection: Connection, command: str) -> str:
    """Return the commands that make the results of `command` current."""
    steps = dict.fromkeys(load.command for load in _fetch_loads(connection))
    if DEMO_COMMAND not in steps:
        steps[command] = None
    return ", then ".join(f"`pyrepurpose {step}`" for step in steps)


def warn_about_outdated_loads(connection: Connection) -> None:
    """Log the loads that must be repeated, if there are any."""
    if loads := _fetch_loads(connection):
        logger.warning(f"Results stay stale for now: {_describe_loads(loads)}.")


def _describe_loads(loads: list[OutdatedLoad]) -> str:
    reasons = dict.fromkeys(load.reason for load in loads)
    commands = dict.fromkeys(f"`{load.command}`" for load in loads)
    return f"{' and '.join(reasons)}, so {' and '.join(commands)} must be run again"


def _fetch_loads(connection: Connection) -> list[OutdatedLoad]:
    is_demo = has_rows(connection, "meta.run WHERE command = $command", command=DEMO_COMMAND)
    query = "SELECT kind, name, reason FROM meta.outdated_load ORDER BY kind, name"
    return [
        OutdatedLoad(kind, reason, DEMO_COMMAND if is_demo else _format_command(kind, name))
        for kind, name, reason in fetch_rows(connection, query)
    ]


def _format_command(kind: str, name: str) -> str:
    return f"load {kind}" if name == DEFAULT_NAME else f"load {kind} --name {shlex.quote(name)}"
