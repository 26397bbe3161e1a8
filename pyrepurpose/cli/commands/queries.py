"""The read-only commands: `top`, `moves`, `explain`, `effects`, `status`, `settings` and `sql`."""

from pathlib import Path
from typing import Annotated

import typer

from pyrepurpose.api.arguments import (
    DEFAULT_CANDIDATE_LIMIT,
    DEFAULT_MOVE_LIMIT,
    MAX_ROW_LIMIT,
    ScoreMethod,
)
from pyrepurpose.cli.context import get_database
from pyrepurpose.cli.options import FormatOption
from pyrepurpose.cli.output import defer_caveats, print_rows, print_sections

_DISEASE_HELP = "A disease, by any known name."

DrugArgument = Annotated[str, typer.Argument(help="A drug, by any known name.")]
OptionalDiseaseArgument = Annotated[str | None, typer.Argument(help=_DISEASE_HELP)]
LimitOption = Annotated[
    int, typer.Option("--limit", "-n", min=1, max=MAX_ROW_LIMIT, help="Rows to print.")
]


def show_candidates(
    context: typer.Context,
    disease: OptionalDiseaseArgument = None,
    drug: Annotated[str | None, typer.Option(help="List diseases for this drug instead.")] = None,
    method: Annotated[
        ScoreMethod,
        typer.Option(help="All the evidence, DDR, the laboratory score, or the published score."),
    ] = "candidate",
    known: Annotated[
        bool | None,
        typer.Option(
            "--known/--no-known",
            help="Show known indications too. They are hidden unless the method is lab or paper.",
        ),
    ] = None,
    limit: LimitOption = DEFAULT_CANDIDATE_LIMIT,
    row_format: FormatOption = "table",
) -> None:
    """Ranked candidate drugs for a disease, or diseases for a drug."""
    with defer_caveats():
        candidates = get_database(context).get_candidates(
            disease, drug=drug, method=method, known=known, limit=limit
        )
        print_rows(candidates, row_format)


def show_moves(
    context: typer.Context,
    disease: OptionalDiseaseArgument = None,
    limit: LimitOption = DEFAULT_MOVE_LIMIT,
    row_format: FormatOption = "table",
) -> None:
    """Candidates that entered, left or moved in a top 20 since the previous ranking."""
    with defer_caveats():
        print_rows(get_database(context).get_moves(disease, limit=limit), row_format)


def explain_candidate(
    context: typer.Context,
    drug: DrugArgument,
    disease: Annotated[str, typer.Argument(help=_DISEASE_HELP)],
    row_format: FormatOption = "table",
) -> None:
    """The tests, similar drugs and sources that determine one pair's scores."""
    print_sections(get_database(context).explain_candidate(drug, disease), row_format)


def show_drug_effects(
    context: typer.Context,
    drug: DrugArgument,
    lab: Annotated[str | None, typer.Argument(help="A test's key, to see it in full.")] = None,
    row_format: FormatOption = "table",
) -> None:
    """A drug's effects on every test; or on one, with its diagnostics and event study."""
    if lab is None:
        print_rows(get_database(context).get_drug_effects(drug), row_format)
    else:
        print_sections(get_database(context).explain_drug_effect(drug, lab), row_format)


def show_status(
    context: typer.Context,
    row_format: FormatOption = "table",
    export: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the unknown terms as CSV, for `load terms`."),
    ] = None,
) -> None:
    """Show what is loaded, what was dropped or not recognised, and what is stale."""
    if export:
        get_database(context).export_unknown_terms(export)
    else:
        print_sections(get_database(context).get_status(), row_format)


def show_settings(context: typer.Context, row_format: FormatOption = "table") -> None:
    """List the settings. `refresh --set KEY=VALUE` changes one."""
    print_rows(get_database(context).get_settings(), row_format)


def run_query(
    context: typer.Context,
    query: Annotated[str, typer.Argument(help="One SELECT statement.")],
    row_format: FormatOption = "table",
) -> None:
    """Run a read-only query."""
    print_rows(get_database(context).query(query), row_format)
