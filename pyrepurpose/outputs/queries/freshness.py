"""Check a results table before it is queried."""

import logging

from pyrepurpose.core.errors import UserError
from pyrepurpose.warehouse import simulated
from pyrepurpose.warehouse.outdated import format_update_commands
from pyrepurpose.warehouse.sql import Connection, fetch_rows, has_rows

logger = logging.getLogger(__name__)

_STATE_QUERY = "SELECT state, reason, command FROM meta.stage_state WHERE table_name = $table"


def require_results(connection: Connection, table: str) -> None:
    """Raise if `table` is empty. Log a warning if it is stale or derives from simulated data."""
    states = fetch_rows(connection, _STATE_QUERY, table=table)
    state, reason, command = states[0] if states else ("stale", None, "refresh")
    if not has_rows(connection, table):
        correction = reason if state == "skipped" else f"run `pyrepurpose {command}`"
        raise UserError(f"{table} is empty: {correction}.")
    if state == "stale":
        commands = format_update_commands(connection, command)
        logger.warning(f"These results are stale ({reason}). Run {commands}.")
    if simulated.is_simulated(connection):
        logger.warning(simulated.NOTICE)
