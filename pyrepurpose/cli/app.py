"""Register the commands, in the order in which `--help` lists them."""

from collections.abc import Callable

import typer

from pyrepurpose.cli.commands import demo, fetch, load, publish, queries, refresh, unload
from pyrepurpose.cli.context import apply_global_options


def _create_group(description: str, commands: dict[str, Callable[..., None]]) -> typer.Typer:
    group = typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,  # they would print local variables, such as patient rows
    )
    for name, function in commands.items():
        summary = (function.__doc__ or "").partition("\n")[0]  # the default is truncated
        group.command(name, short_help=summary)(function)
    return group


app = _create_group(
    "Find new uses for existing drugs. Start with `pyrepurpose demo`.",
    {
        "top": queries.show_candidates,
        "moves": queries.show_moves,
        "demo": demo.run_demo,
        "effects": queries.show_drug_effects,
        "evaluate": refresh.evaluate_methods,
        "explain": queries.explain_candidate,
        "publish": publish.publish_results,
        "report": publish.write_report,
        "refresh": refresh.refresh_results,
        "settings": queries.show_settings,
        "sql": queries.run_query,
        "status": queries.show_status,
    },
)
app.callback()(apply_global_options)
app.add_typer(
    _create_group(
        "Read an input into the database, replacing the load of the same kind and name.",
        {
            "controls": load.load_controls,
            "effects": load.load_effects,
            "rxnorm": load.load_rxnorm,
            "knowledge": load.load_knowledge,
            "similarity": load.load_similarity,
            "indications": load.load_indications,
            "diseases": load.load_diseases,
            "ehr": load.load_ehr,
            "nhanes": load.load_nhanes,
            "terms": load.load_terms,
        },
    ),
    name="load",
)
app.add_typer(
    _create_group(
        "Remove an earlier load.",
        {
            "controls": unload.unload_controls,
            "effects": unload.unload_effects,
            "rxnorm": unload.unload_rxnorm,
            "diseases": unload.unload_diseases,
            "knowledge": unload.unload_knowledge,
            "similarity": unload.unload_similarity,
            "indications": unload.unload_indications,
            "ehr": unload.unload_ehr,
            "nhanes": unload.unload_nhanes,
            "terms": unload.unload_terms,
        },
    ),
    name="unload",
)
app.add_typer(
    _create_group(
        "Download public inputs from their publishers.",
        {"knowledge": fetch.fetch_knowledge, "nhanes": fetch.fetch_nhanes},
    ),
    name="fetch",
)
