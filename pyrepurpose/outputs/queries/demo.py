"""The results that `demo` prints."""

from pyrepurpose.outputs.queries.explanation import PairExplainer
from pyrepurpose.outputs.queries.result_set import ResultSet, Sections
from pyrepurpose.warehouse.sql import Connection, fetch_scalar, read_sql_script, run_script

DEMO_DISEASE = "type 2 diabetes"
DEMO_CANDIDATE_COUNT = 10
_EXPLAINED_SECTIONS = ("candidate", "evidence", "lab_score", "lab_terms")
_BEST_DRUG_QUERY = """
    SELECT min_by(drug, rank) FROM results.candidate WHERE disease = $disease AND NOT known"""


def fetch_demo_evidence(connection: Connection) -> tuple[str, Sections]:
    """Return the best new drug for `DEMO_DISEASE`, with its evidence and the cross-validation."""
    drug = fetch_scalar(connection, _BEST_DRUG_QUERY, disease=DEMO_DISEASE)
    explainer = PairExplainer(connection, drug, DEMO_DISEASE)
    explanation = explainer.fetch_candidate_sections() | explainer.fetch_lab_score_sections()
    sections = {key: explanation[key] for key in _EXPLAINED_SECTIONS if key in explanation}
    subquery = read_sql_script("queries/evaluation_cross_validation")
    cursor = run_script(connection, "queries/demo_cross_validation", cross_validation=subquery)
    title = "How well hidden indications are found again"
    return drug, sections | {"cross_validation": ResultSet.from_cursor(cursor, title)}
