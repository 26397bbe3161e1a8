"""The runs of `load` and `unload` commands."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.pipeline.purge import purge_replaced_records
from pyrepurpose.pipeline.run import Run, start_run
from pyrepurpose.warehouse.loads import DEFAULT_NAME, Load, LoadSummary
from pyrepurpose.warehouse.simulated import replace_simulated_data
from pyrepurpose.warehouse.sql import fetch_column, read_sql_script

_RECORDS_KIND = "ehr"
_MAX_LISTED_ITEMS = 4  # files or steps in a message


@contextmanager
def start_load(
    path: Path, kind: str, name: str = DEFAULT_NAME, *, limits: ResourceLimits
) -> Iterator[Load]:
    """Start a run that replaces the load of `kind` and `name`, and any simulated data."""
    with (
        start_run(path, f"load {kind}", limits=limits) as run,
        replace_simulated_data(run.connection),
        replace_load(run, kind, name) as load,
    ):
        yield load


@contextmanager
def start_unload(
    path: Path, kind: str, name: str = DEFAULT_NAME, *, limits: ResourceLimits
) -> Iterator[Load]:
    """Start a run that removes the load of `kind` and `name`. Raise if there is none."""
    with start_run(path, f"unload {kind}", limits=limits) as run:
        query = read_sql_script("pipeline/load_names")
        names = fetch_column(run.connection, query, kind=kind)
        if name not in names:
            raise UserError(
                f"No {kind} load is named '{name}'. Loaded: {', '.join(names) or 'none'}."
            )
        with replace_load(run, kind, name, "Unloaded") as load:
            yield load


@contextmanager
def replace_load(run: Run, kind: str, name: str, verb: str = "Replaced") -> Iterator[Load]:
    """Delete the metadata of the earlier load of `kind` and `name`, and report what it held."""
    load = Load(run.connection, kind, name, run.limits)
    previous = load.fetch_summary()
    load.delete_metadata()
    with purge_replaced_records(load, previous) if kind == _RECORDS_KIND else nullcontext():
        yield load
    if previous:
        description = _format_summary(previous, kind)
        run.notices.append(f"{verb} the earlier {kind} load '{name}': {description}.")


def _format_summary(summary: LoadSummary, kind: str) -> str:
    file_count = len(summary.paths)
    if kind == _RECORDS_KIND or file_count > _MAX_LISTED_ITEMS:  # a file name can hold an id
        files = f"{file_count:,} file{'s' * (file_count > 1)} in {summary.directory}"
    else:
        files = ", ".join(summary.paths)
    if len(summary.kept_rows) > _MAX_LISTED_ITEMS:
        return f"{files} ({sum(summary.kept_rows.values()):,} rows)"
    counts = ", ".join(f"{step}: {count:,} rows" for step, count in summary.kept_rows.items())
    return f"{files} ({counts})" if counts else files
