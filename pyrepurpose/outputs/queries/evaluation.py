"""The queries of `evaluate`."""

from pyrepurpose.core.errors import UserError
from pyrepurpose.outputs.queries.result_set import ResultSet, Sections, caveat_logger
from pyrepurpose.warehouse import simulated
from pyrepurpose.warehouse.sql import (
    Connection,
    execute,
    fetch_column,
    fetch_scalar,
    read_sql_script,
    run_script,
)

_SECTION_TITLES = {
    "cross_validation": "Cross-validation on the training indications",
    "lists": "The stored lists against each set of indications: means over diseases",
    "evidence": "What the ranking gains from each kind of evidence",
    "controls": "Drug effects against those that are taken as known",
}


def fetch_evaluation(connection: Connection, reference: str | None, long_format: bool) -> Sections:
    """Return the summaries of the stored evaluation, and log its caveats.

    Args:
        connection: A connection to the database.
        reference: The indication set to summarize. None selects the evaluation-only sets.
        long_format: Return all of `results.evaluation` instead, if any ranking was evaluated.
    """
    references = _select_references(connection, reference)
    sections = {
        key: ResultSet.from_cursor(
            run_script(connection, f"queries/evaluation_{key}", reference_names=references), title
        )
        for key, title in _SECTION_TITLES.items()
    }
    if not any(section.rows for section in sections.values()):
        raise UserError(
            "There is nothing to evaluate. Load indications (`load knowledge` or "
            "`load indications`) or health records (`load ehr`)."
        )
    _log_caveats(connection)
    if long_format and (sections["cross_validation"].rows or sections["lists"].rows):
        cursor = execute(connection, "FROM results.evaluation ORDER BY ALL")
        return {"evaluation": ResultSet.from_cursor(cursor)}
    return sections


def _select_references(connection: Connection, reference: str | None) -> list[str]:
    if reference is None:
        return fetch_column(connection, read_sql_script("queries/default_references"))
    names = fetch_column(connection, "SELECT DISTINCT reference FROM results.evaluation ORDER BY 1")
    if reference not in names:
        raise UserError(f"No set '{reference}' was evaluated. There are: {', '.join(names)}.")
    return [reference]


def _log_caveats(connection: Connection) -> None:
    if names := fetch_scalar(connection, read_sql_script("queries/references_without_lab_gain")):
        caveat_logger.warning(
            f"The laboratory evidence adds nothing measurable to the ranking against: {names}."
        )
    if simulated.is_simulated(connection):
        caveat_logger.warning(simulated.NOTICE)
