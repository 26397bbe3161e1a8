"""The queries of `top` and `moves`."""

from typing import Literal

from pyrepurpose.outputs.queries.freshness import require_results
from pyrepurpose.outputs.queries.result_set import ResultSet, caveat_logger
from pyrepurpose.terminology.lookup import find_key
from pyrepurpose.warehouse.sql import Connection, Sql, fetch_scalar, has_rows, run_script

_CANDIDATE_TABLE = "results.candidate"
_TABLES_BY_METHOD = {
    "candidate": _CANDIDATE_TABLE,
    "ddr": "results.ddr_score",
    "lab": "results.lab_score",
    "paper": "paper.score",
}
_KNOWN_COUNT_QUERY = "SELECT count(*) FROM results.known_indication WHERE $column = $key"


def fetch_candidates(
    connection: Connection,
    entity: Literal["drug", "disease"],
    name: str,
    *,
    limit: int,
    method: str = "candidate",
    include_known: bool | None = None,
) -> ResultSet:
    """Return the highest-scoring pairs of one drug or disease, and log their caveats.

    Args:
        connection: A connection to the database.
        entity: Whether `name` is a drug or a disease.
        name: A key or any known synonym.
        limit: The maximum number of rows.
        method: The score to rank by: candidate, ddr, lab or paper.
        include_known: Whether to list known indications. None lists them only for lab and paper,
            which are not trained on them.
    """
    table = _TABLES_BY_METHOD[method]
    if include_known is None:
        include_known = method in ("lab", "paper")
    require_results(connection, table)
    key = find_key(connection, entity, name, table)
    cursor = run_script(
        connection,
        "queries/top_candidate" if table == _CANDIDATE_TABLE else "queries/top_method",
        score_table=Sql(table),
        filter_column=Sql(entity),
        filter_key=key,
        ranked_column=Sql("drug" if entity == "disease" else "disease"),
        include_known=include_known,
        row_limit=limit,
    )
    candidates = ResultSet.from_cursor(cursor)
    known_count = fetch_scalar(connection, _KNOWN_COUNT_QUERY, column=Sql(entity), key=key)
    if known_count and not include_known:
        caveat_logger.info(f"Known indications are hidden ({known_count}); --known shows them.")
    if table == _CANDIDATE_TABLE and candidates.rows:
        _log_evidence_caveats(connection, candidates, entity, key)
    return candidates


def fetch_moves(connection: Connection, disease: str | None, limit: int) -> ResultSet:
    """Return the `limit` largest rank changes since the previous ranking, of `disease` or all."""
    require_results(connection, _CANDIDATE_TABLE)
    key = find_key(connection, "disease", disease, _CANDIDATE_TABLE) if disease else None
    cursor = run_script(connection, "queries/top_moves", disease=key, row_limit=limit)
    moves = ResultSet.from_cursor(cursor)
    if not moves.rows:
        caveat_logger.info("Nothing has moved, or there is no earlier ranking to compare with.")
    return moves


def _log_evidence_caveats(
    connection: Connection, candidates: ResultSet, entity: str, key: str
) -> None:
    best_candidate = candidates.get_first_record()
    if best_candidate["basis"] == "laboratory":
        caveat_logger.warning("No indications are loaded, so this is the laboratory score alone.")
        if best_candidate["score"] <= 0:
            caveat_logger.warning(
                "No test supports any of these pairs, so none of them is a candidate."
            )
    elif not has_rows(
        connection, "results.candidate_support WHERE $column = $key", column=Sql(entity), key=key
    ):
        caveat_logger.warning(
            "No similarity links these pairs to a known indication, so this list is weak evidence."
        )
    caveat_logger.info("Candidates are hypotheses for study, not treatment advice.")
