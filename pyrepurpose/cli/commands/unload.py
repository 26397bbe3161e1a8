"""The `unload` commands."""

import typer

from pyrepurpose.api.arguments import DEFAULT_LOAD_NAME
from pyrepurpose.cli.context import get_database
from pyrepurpose.cli.options import ENTITIES_BY_PLURAL, EntityOption, NameOption, TableOption


def unload_ehr(context: typer.Context, name: NameOption = DEFAULT_LOAD_NAME) -> None:
    """One export of health records."""
    get_database(context).unload_ehr(name=name)


def unload_nhanes(context: typer.Context) -> None:
    """The survey. Your own conditions and tests are kept."""
    get_database(context).unload_nhanes()


def unload_effects(context: typer.Context, name: NameOption = DEFAULT_LOAD_NAME) -> None:
    """One load of effects, with all its sites."""
    get_database(context).unload_effects(name=name)


def unload_knowledge(context: typer.Context) -> None:
    """The public sources. Cached alignments are kept."""
    get_database(context).unload_knowledge()


def unload_similarity(
    context: typer.Context, entities: EntityOption, name: NameOption = DEFAULT_LOAD_NAME
) -> None:
    """One loaded similarity."""
    get_database(context).unload_similarity(ENTITIES_BY_PLURAL[entities], name=name)


def unload_indications(context: typer.Context, name: NameOption = DEFAULT_LOAD_NAME) -> None:
    """One loaded set of indications."""
    get_database(context).unload_indications(name=name)


def unload_controls(context: typer.Context, name: NameOption = DEFAULT_LOAD_NAME) -> None:
    """One set of your own controls."""
    get_database(context).unload_controls(name=name)


def unload_terms(
    context: typer.Context, table: TableOption = None, name: NameOption = DEFAULT_LOAD_NAME
) -> None:
    """Your answers to `status --export`, or with --table your rows of that table."""
    get_database(context).unload_terms(table=table, name=name)


def unload_diseases(context: typer.Context) -> None:
    """All of your own disease terms."""
    get_database(context).unload_diseases()


def unload_rxnorm(context: typer.Context) -> None:
    """The drug vocabulary. Results are stale until the data are loaded again."""
    get_database(context).unload_rxnorm()
