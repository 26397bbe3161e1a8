"""Determine which stages are stale, and why, from the dependency graph of the views."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import find_spec
from typing import Literal

from pyrepurpose.core.resources import PACKAGE_DIRECTORY, SQL_DIRECTORY
from pyrepurpose.pipeline.registry import STAGES
from pyrepurpose.warehouse.outdated import get_outdated_tables
from pyrepurpose.warehouse.settings import Settings
from pyrepurpose.warehouse.sql import Connection, fetch_rows, has_rows
from pyrepurpose.warehouse.stage import Stage
from pyrepurpose.warehouse.tables import compute_content_hash

_MAX_LISTED_CHANGES = 3
_LAST_RUN_QUERY = """
    SELECT fingerprint, skipped_because FROM meta.stage_run
    WHERE stage = $stage ORDER BY run_id DESC LIMIT 1"""


@dataclass(frozen=True)
class StageStatus:
    """The state of a stage's results. `reason` says why they are not current."""

    stage: Stage
    state: Literal["current", "stale", "skipped", "not run"]
    reason: str | None = None


class Planner:
    """Compares each stage's fingerprint with the one stored by its last run.

    Attributes:
        stages: The stages of the selected engine, in topological order.
    """

    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self._table_hashes: dict[str, str] = {}
        self._view_inputs: dict[str, list[tuple[str, str]]] = defaultdict(list)
        query = "SELECT view_name, kind, input FROM meta.view_input"
        for view, kind, name in fetch_rows(connection, query):
            self._view_inputs[view].append((kind, name))
        stages = {stage.name: stage for stage in STAGES if stage.engine in (None, settings.engine)}
        producers = {table: stage.name for stage in stages.values() for table in stage.outputs}
        self._upstream_stages = {
            name: sorted(
                {producers[table] for table in self._trace_inputs(stage)[0] & producers.keys()}
                - {name}
            )
            for name, stage in stages.items()
        }
        order = TopologicalSorter(self._upstream_stages).static_order()
        self.stages = [stages[name] for name in order]

    def plan_stages(self) -> list[StageStatus]:
        """Return the status of each stage. One downstream of a stale stage is stale too."""
        statuses: dict[str, StageStatus] = {}
        for stage in self.stages:
            status = self.get_status(stage)
            stale_upstream = [
                name
                for name in self._upstream_stages[stage.name]
                if statuses[name].state == "stale"
            ]
            may_get_input = status.state == "skipped" and stage.command == "refresh"
            if stale_upstream and (status.state == "current" or may_get_input):
                status = StageStatus(stage, "stale", f"follows {', '.join(stale_upstream)}")
            statuses[stage.name] = status
        return list(statuses.values())

    def get_statuses(self) -> list[StageStatus]:
        """Return `plan_stages`, with stages downstream of an outdated load marked stale.

        Those stay stale after a refresh, until the load is repeated.
        """
        reasons, statuses = get_outdated_tables(self._connection), []
        for status in self.plan_stages():
            if outdated_inputs := reasons.keys() & self._trace_inputs(status.stage)[0]:
                reason = reasons[min(outdated_inputs)]
                reasons |= dict.fromkeys(status.stage.outputs, reason)
                if status.state in ("current", "stale"):
                    status = StageStatus(status.stage, "stale", reason)
            statuses.append(status)
        return statuses

    def get_status(self, stage: Stage) -> StageStatus:
        """Return the status of `stage`, given the current content of its inputs."""
        skip_reason = self.find_skip_reason(stage)
        if skip_reason and not self._has_output(stage):
            return StageStatus(stage, "skipped", skip_reason)
        last_run = fetch_rows(self._connection, _LAST_RUN_QUERY, stage=stage.name)
        if not last_run:
            reason = f"`{stage.command}` has not computed it yet"
            return StageStatus(stage, "stale" if stage.command == "refresh" else "not run", reason)
        [(stored_fingerprint, last_skip_reason)] = last_run
        old, new = json.loads(stored_fingerprint), self.compute_fingerprint(stage)
        if changed_keys := [key for key in sorted(old | new) if old.get(key) != new.get(key)]:
            listed = ", ".join(changed_keys[:_MAX_LISTED_CHANGES])
            extra_count = len(changed_keys) - _MAX_LISTED_CHANGES
            suffix = f" and {extra_count} more" if extra_count > 0 else ""
            return StageStatus(stage, "stale", f"{listed}{suffix} changed")
        return StageStatus(stage, "skipped" if last_skip_reason else "current", last_skip_reason)

    def find_skip_reason(self, stage: Stage) -> str | None:
        """Return why `stage` cannot run: an empty required input or a missing module."""
        for relation, reason in stage.requires.items():
            if not has_rows(self._connection, relation):
                return reason
        if module := _find_missing_module(stage):
            return f'{module} is missing; in the source directory, run `pip install ".[knowledge]"`'
        return None

    def compute_fingerprint(self, stage: Stage) -> dict[str, str]:
        """Map each dependency of `stage` to its hash or value.

        The outputs are included, so results that were edited in another client are recomputed.
        """
        tables, definitions = self._trace_inputs(stage)
        hashes = {table: self._hash_table(table) for table in sorted({*tables, *stage.outputs})}
        if _find_missing_module(stage) and not self._has_output(stage):
            definitions["the installed libraries"] = "incomplete"
        return hashes | definitions | {"the program": _compute_program_hash()}

    def invalidate_hashes(self, tables: Iterable[str]) -> None:
        """Discard the cached content hashes of `tables`, after they were written."""
        for table in tables:
            self._table_hashes.pop(table, None)

    def _has_output(self, stage: Stage) -> bool:
        return any(has_rows(self._connection, table) for table in stage.outputs)

    def _trace_inputs(self, stage: Stage) -> tuple[set[str], dict[str, str]]:
        """Return the tables upstream of `stage`, and the values of its settings and view hashes."""
        tables, setting_keys, definitions = set(), set(stage.settings), {}
        pending, visited = list(stage.inputs), set()
        while pending:
            if (relation := pending.pop()) in visited:
                continue
            visited.add(relation)
            if relation not in self._view_inputs:
                tables.add(relation)
            for kind, name in self._view_inputs.get(relation, ()):
                if kind == "relation":
                    pending.append(name)
                elif kind == "setting":
                    setting_keys.add(name)
                else:
                    definitions[f"the SQL of {relation}"] = name
        definitions |= {f"setting {key}": str(getattr(self._settings, key)) for key in setting_keys}
        return tables, definitions

    def _hash_table(self, table: str) -> str:
        if table not in self._table_hashes:
            self._table_hashes[table] = compute_content_hash(self._connection, table)
        return self._table_hashes[table]


def _find_missing_module(stage: Stage) -> str | None:
    return next((module for module in stage.optional_modules if find_spec(module) is None), None)


@cache
def _compute_program_hash() -> str:
    """Hash the Python source, scripts and macros. Views are hashed individually."""
    paths = [
        *PACKAGE_DIRECTORY.rglob("*.py"),
        *SQL_DIRECTORY.glob("scripts/**/*.sql"),
        *SQL_DIRECTORY.glob("macros/*.sql"),
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()
