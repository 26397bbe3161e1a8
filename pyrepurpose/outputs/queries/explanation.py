"""The queries of `explain`: the evidence for the scores of one drug-disease pair."""

from dataclasses import dataclass

from pyrepurpose.outputs.queries.drug_effects import fetch_event_study
from pyrepurpose.outputs.queries.freshness import require_results
from pyrepurpose.outputs.queries.result_set import ResultSet, Sections
from pyrepurpose.terminology.lookup import find_key
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    execute,
    fetch_column,
    has_rows,
    read_sql_script,
    run_script,
)

_SCORE_TABLES = ("results.candidate", "results.lab_score", "paper.score")
_MAX_EVENT_STUDIES = 3
_CANDIDATE_QUERY = "FROM results.candidate WHERE drug = $drug AND disease = $disease"
_SUMMARY_COLUMNS = (
    "rank",
    "score",
    "rank_best",
    "rank_worst",
    "known",
    "basis",
    "lab_score",
    "ddr_score",
    "tops_most_lists",
    "listed_side_effect",
)
# The columns of results.candidate that sum to the score's log-odds, with their descriptions.
_LOG_ODDS_COLUMNS = {
    "baseline": "a typical pair with these kinds of evidence",
    "from_popularity": "how typical the two are, and how many indications they have",
    "from_similar_drugs": "similar drugs treat the disease",
    "from_similar_diseases": "the drug treats similar diseases",
    "from_both_similar": "similar drugs treat similar diseases",
    "from_shared_indications": "diseases that are treated by the same drugs",
    "from_ddr": "links between DDR's drug and disease groups",
    "from_laboratory": "the laboratory score",
}


def fetch_explanation(connection: Connection, drug_name: str, disease_name: str) -> Sections:
    """Return the sections of every method that scores the pair. Names may be synonyms."""
    tables = [table for table in _SCORE_TABLES if has_rows(connection, table)] or ["paper.score"]
    require_results(connection, tables[0])
    drug = find_key(connection, "drug", drug_name, *tables)
    disease = find_key(connection, "disease", disease_name, *tables)
    explainer = PairExplainer(connection, drug, disease)
    return (
        explainer.fetch_candidate_sections()
        | explainer.fetch_lab_score_sections()
        | explainer.fetch_drug_effect_sections()
        | explainer.fetch_paper_sections()
    )


@dataclass(frozen=True)
class PairExplainer:
    """Fetches each method's sections for the keys `drug` and `disease`.

    A method that has no score for the pair has no sections.
    """

    connection: Connection
    drug: str
    disease: str

    def fetch_candidate_sections(self) -> Sections:
        """Return the combined score, its log-odds by kind of evidence, and the neighbors."""
        cursor = execute(self.connection, _CANDIDATE_QUERY, drug=self.drug, disease=self.disease)
        candidate = ResultSet.from_cursor(cursor)
        if not candidate.rows:
            return {}
        record = candidate.get_first_record()
        types = dict(zip(candidate.column_names, candidate.column_types, strict=True))
        summary = ResultSet(
            _SUMMARY_COLUMNS,
            [types[column] for column in _SUMMARY_COLUMNS],
            [tuple(record[column] for column in _SUMMARY_COLUMNS)],
            f"{self.drug} for {self.disease}",
        )
        if record["basis"] == "laboratory":
            return {"candidate": summary}
        evidence = ResultSet(
            ("evidence", "log_odds", "meaning"),
            ("varchar", "double", "varchar"),
            [
                (column.removeprefix("from_"), record[column], description)
                for column, description in _LOG_ODDS_COLUMNS.items()
            ],
            "What each kind of evidence added to the score's log-odds",
        )
        return {
            "candidate": summary,
            "evidence": evidence,
            "similar_drugs": self._fetch_neighbors(
                "drug", f"The most similar drugs known to treat {self.disease}"
            ),
            "similar_diseases": self._fetch_neighbors(
                "disease", f"The most similar diseases that {self.drug} treats"
            ),
        }

    def fetch_lab_score_sections(self) -> Sections:
        """Return the laboratory score, its terms, and the tests that contribute nothing."""
        title = f"Laboratory score of {self.drug} for {self.disease}"
        score = self._fetch_section("lab_score", title)
        if not score.rows:
            return {}
        return {
            "lab_score": score,
            "lab_terms": self._fetch_section(
                "lab_terms",
                "Its tests: the disease's effect in standard deviations, the drug's in the unit",
            ),
            "withheld": self._fetch_section(
                "withheld_labs", "Tests that add nothing because a sign is withheld"
            ),
            "inconclusive": self._fetch_section(
                "inconclusive_labs",
                "Tests that add nothing because an effect is neither shown nor excluded",
            ),
        }

    def fetch_drug_effect_sections(self) -> Sections:
        """Return the largest terms' event studies, and the effects that failed a diagnostic."""
        labs = fetch_column(
            self.connection,
            read_sql_script("queries/largest_lab_terms"),
            drug=self.drug,
            disease=self.disease,
            row_limit=_MAX_EVENT_STUDIES,
        )
        return {
            "course": fetch_event_study(self.connection, self.drug, labs),
            "uncounted": self._fetch_section(
                "failed_diagnostics", f"Apparent effects of {self.drug} that were not counted"
            ),
        }

    def fetch_paper_sections(self) -> Sections:
        """Return the published method's score and its terms."""
        title = f"Published method's score of {self.drug} for {self.disease}"
        score = self._fetch_section("paper_score", title)
        if not score.rows:
            return {}
        terms = self._fetch_section("paper_terms", "Its tests, a point each")
        return {"paper_score": score, "paper_terms": terms}

    def _fetch_neighbors(self, entity: str, title: str) -> ResultSet:
        return self._fetch_section(
            "candidate_support", title, entity=entity, entity_column=Sql(entity)
        )

    def _fetch_section(self, script: str, title: str, **parameters: object) -> ResultSet:
        cursor = run_script(
            self.connection, f"queries/{script}", drug=self.drug, disease=self.disease, **parameters
        )
        return ResultSet.from_cursor(cursor, title)
