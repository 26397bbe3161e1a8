"""`refresh` and `evaluate`."""

from typing import Annotated

import typer

from pyrepurpose.api.arguments import EngineName
from pyrepurpose.cli.context import get_database
from pyrepurpose.cli.options import FormatOption, SetOption, parse_settings
from pyrepurpose.cli.output import defer_caveats, print_rows, print_sections


def refresh_results(
    context: typer.Context,
    assignments: SetOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan and change nothing.")
    ] = False,
    engine: Annotated[
        EngineName | None,
        typer.Option(help="Fit the loaded records, or those on Spark. The choice is stored."),
    ] = None,
    records: Annotated[
        str | None,
        typer.Option(
            metavar="LOCATION", help="For Spark: a directory of Parquet, or a Spark database."
        ),
    ] = None,
    master: Annotated[
        str | None, typer.Option(metavar="URL", help="Spark's master [local].")
    ] = None,
    row_format: FormatOption = "table",
) -> None:
    """Recompute what is stale, from whatever is loaded."""
    database, settings = get_database(context), parse_settings(assignments)
    if dry_run:
        plan = database.plan_refresh(settings, engine=engine, records=records, master=master)
        print_rows(plan, row_format)
    else:
        database.refresh(settings, engine=engine, records=records, master=master)


def evaluate_methods(
    context: typer.Context,
    assignments: SetOption = None,
    reference: Annotated[
        str | None,
        typer.Option(help="Print this set of indications [those that were never trained on]."),
    ] = None,
    row_format: FormatOption = "table",
) -> None:
    """Cross-validate every method, score the lists against known indications, check controls."""
    with defer_caveats():
        sections = get_database(context).evaluate(
            parse_settings(assignments), reference=reference, long_format=row_format == "csv"
        )
        print_sections(sections, row_format)
