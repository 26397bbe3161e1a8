"""`publish` and `report`."""

from pathlib import Path
from typing import Annotated

import typer

from pyrepurpose.api.arguments import PublicationFormat
from pyrepurpose.cli.context import get_database

ResetHistoryOption = Annotated[
    bool,
    typer.Option(
        "--reset-history",
        help="Delete the record of earlier releases and write the current figures. Safe only if "
        "no reader of this output has seen an earlier one.",
    ),
]


def publish_results(
    context: typer.Context,
    out: Annotated[Path, typer.Argument(help="The DuckDB file, or the directory, to write.")],
    file_format: Annotated[
        PublicationFormat | None,
        typer.Option(
            "--format", help="Parquet and CSV make a directory [OUT's suffix, else duckdb]."
        ),
    ] = None,
    allow_stale: Annotated[
        bool, typer.Option("--allow-stale", help="Publish although a refresh is due.")
    ] = False,
    reset_history: ResetHistoryOption = False,
) -> None:
    """Write the results alone, without patients' rows or cells of 1 to 10 patients."""
    get_database(context).publish(
        out, format=file_format, allow_stale=allow_stale, reset_history=reset_history
    )


def write_report(
    context: typer.Context,
    out: Annotated[Path, typer.Argument(help="The HTML file to write.")],
    reset_history: ResetHistoryOption = False,
) -> None:
    """Write one offline page of the candidates, their evidence and the figures."""
    get_database(context).write_report(out, reset_history=reset_history)
