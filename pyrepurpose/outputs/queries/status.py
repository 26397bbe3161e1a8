"""The queries of `status` and `settings`."""

from pyrepurpose.outputs.queries.result_set import ResultSet, Sections
from pyrepurpose.pipeline.planner import Planner
from pyrepurpose.warehouse.settings import read_settings
from pyrepurpose.warehouse.sql import Connection, execute, run_script

# The script and title of each section.
_LOAD_SECTIONS = {
    "loaded": ("loaded_rows", "Loaded"),
    "dropped": ("dropped_rows", "Dropped"),
    "unmapped": ("unmapped_terms", "Not recognised (--export FILE writes them all)"),
    "load_again": ("outdated_loads", "Load again"),
}


def fetch_status(connection: Connection) -> Sections:
    """Return the loads' row counts and unknown terms, the outdated loads, and the stage states."""
    sections = {
        key: ResultSet.from_cursor(run_script(connection, f"queries/{script}"), title)
        for key, (script, title) in _LOAD_SECTIONS.items()
    }
    statuses = Planner(connection, read_settings(connection)).get_statuses()
    rows = [(status.stage.name, status.state, status.reason) for status in statuses]
    return sections | {"stages": ResultSet.from_text(("stage", "state", "reason"), rows, "Results")}


def fetch_settings(connection: Connection) -> ResultSet:
    """Return the value, default and description of each setting."""
    return ResultSet.from_cursor(execute(connection, "FROM meta.setting ORDER BY key"))
