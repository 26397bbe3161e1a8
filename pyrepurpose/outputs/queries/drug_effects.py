"""The queries of `effects`."""

from pyrepurpose.core.errors import UserError
from pyrepurpose.outputs.queries.freshness import require_results
from pyrepurpose.outputs.queries.result_set import ResultSet, Sections
from pyrepurpose.terminology.lookup import find_key
from pyrepurpose.warehouse.sql import Connection, fetch_column, run_script

_TABLE = "results.drug_effect"
_LABS_QUERY = "SELECT lab FROM results.drug_effect WHERE drug = $drug ORDER BY lab"


def fetch_drug_effects(connection: Connection, drug_name: str, lab_name: str | None) -> ResultSet:
    """Return the effects of `drug_name` on the test `lab_name`, or on every test if it is None."""
    drug = _resolve_drug(connection, drug_name)
    lab = None if lab_name is None else _resolve_lab(connection, drug, lab_name)
    return ResultSet.from_cursor(run_script(connection, "queries/drug_effects", drug=drug, lab=lab))


def fetch_effect_sections(connection: Connection, drug_name: str, lab_name: str) -> Sections:
    """Return the estimate, diagnostics and event study of `drug_name`'s effect on `lab_name`."""
    drug = _resolve_drug(connection, drug_name)
    lab = _resolve_lab(connection, drug, lab_name)

    def fetch_section(script: str, title: str) -> ResultSet:
        return ResultSet.from_cursor(run_script(connection, script, drug=drug, lab=lab), title)

    return {
        "effect": fetch_section("queries/drug_effects", f"Effect of {drug}"),
        "diagnostics": fetch_section("queries/drug_effect_diagnostics", "Diagnostics"),
        "course": fetch_event_study(connection, drug, [lab]),
    }


def fetch_event_study(connection: Connection, drug: str, labs: list[str]) -> ResultSet:
    """Return the event study of each of `labs` around the start of `drug`. All are keys."""
    cursor = run_script(connection, "queries/drug_effect_course", drug=drug, labs=labs)
    title = f"Difference from the patients' baseline, by days from starting {drug}"
    return ResultSet.from_cursor(cursor, title)


def _resolve_drug(connection: Connection, name: str) -> str:
    require_results(connection, _TABLE)
    return find_key(connection, "drug", name, _TABLE)


def _resolve_lab(connection: Connection, drug: str, name: str) -> str:
    labs = fetch_column(connection, _LABS_QUERY, drug=drug)
    if name.lower() not in labs:
        raise UserError(f"{drug} has no estimate for '{name}'. There are: {', '.join(labs)}.")
    return name.lower()
