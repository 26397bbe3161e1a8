"""The `fetch` commands."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from pyrepurpose.api.arguments import CDC_URL
from pyrepurpose.cli.context import get_database
from pyrepurpose.cli.options import DirectoryArgument

logger = logging.getLogger(__name__)


def fetch_knowledge(
    context: typer.Context,
    directory: DirectoryArgument,
    non_commercial: Annotated[
        bool,
        typer.Option(
            "--non-commercial", help="Also get the sources that do not allow commercial use."
        ),
    ] = False,
    mirror: Annotated[
        str, typer.Option(metavar="URL", help="Download from a served copy of a fetched directory.")
    ] = "",
) -> None:
    """The public drug and disease sources that need no login."""
    get_database(context).fetch_knowledge(directory, non_commercial=non_commercial, mirror=mirror)


def fetch_nhanes(
    context: typer.Context,
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Where to keep the files.")],
    cycles: Annotated[
        list[str] | None,
        typer.Option(
            "--cycle", metavar="YEARS", help="A cycle, or a span such as 1999-2016 [all cycles]."
        ),
    ] = None,
    base_url: Annotated[
        str, typer.Option(envvar="PYREPURPOSE_NHANES_URL", metavar="URL", help="CDC, or a mirror.")
    ] = CDC_URL,
) -> None:
    """Download the survey from CDC. Files that are already there are skipped."""
    get_database(context).fetch_nhanes(directory, cycles=cycles or (), base_url=base_url)
    logger.info(f"Next: pyrepurpose load nhanes {directory}")
