"""The global options, and the `Database` that they select."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from pyrepurpose import __version__
from pyrepurpose.api import Database, ResultSet
from pyrepurpose.api.errors import FileSnapshot
from pyrepurpose.core.limits import (
    DEFAULT_MEMORY_GB,
    MAX_MEMORY_GB,
    MAX_THREAD_COUNT,
    MIN_MEMORY_GB,
)

DEFAULT_DATABASE = Path("repurpose.duckdb")


@dataclass
class Invocation:
    """The context object of one command: its database, and that file's state at the start."""

    database: Database[ResultSet] = field(init=False)
    snapshot: FileSnapshot | None = None


def get_database(context: typer.Context) -> Database[ResultSet]:
    """Return the selected database. Its tables are plain rows, so pandas is never imported."""
    return context.ensure_object(Invocation).database


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(__version__)
        raise typer.Exit


def apply_global_options(
    context: typer.Context,
    db: Annotated[
        Path | None,
        typer.Option(
            envvar="PYREPURPOSE_DB", metavar="FILE", help=f"The database [{DEFAULT_DATABASE}]."
        ),
    ] = None,
    threads: Annotated[
        int | None,
        typer.Option(
            envvar="PYREPURPOSE_THREADS", min=1, max=MAX_THREAD_COUNT, help="Cores to use [all]."
        ),
    ] = None,
    memory: Annotated[
        float,
        typer.Option(
            envvar="PYREPURPOSE_MEMORY",
            min=MIN_MEMORY_GB,
            max=MAX_MEMORY_GB,
            metavar="GB",
            help="Memory for records, in GB. Work past it spills to disk.",
        ),
    ] = DEFAULT_MEMORY_GB,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    invocation, path = context.ensure_object(Invocation), db or DEFAULT_DATABASE
    invocation.database = Database(path, threads, memory, table_factory=lambda result: result)
    invocation.snapshot = FileSnapshot(path)
