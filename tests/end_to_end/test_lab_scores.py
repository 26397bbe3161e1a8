"""Both scores, `top` and `explain`, from a simulated survey and a file of effects."""

import subprocess
import sys

import numpy as np
import pytest

from pyrepurpose.simulation.survey import write_survey
from tests.support.paths import ROOT_DIRECTORY

TRUE_DISEASE_EFFECTS = {
    "type 2 diabetes": {"hba1c": 1.5, "triglycerides": 0.5},
    "heart attack": {"ldl": 0.8, "hdl": -0.5},
}
DRUG_EFFECTS_CSV = """drug,hba1c,triglycerides,ldl,hdl,calcium
Metformin Hydrochloride,-0.9,-20,0,0,0
Glyburide/Metformin,-0.5,0,0,0,0
Atorvastatin Calcium,0,-20,-35,1,0
Prednisone,0.6,30,10,0,0
Timolol eye drops,0,0,0,0,0.1
O'Neil's mixture,0,0,0,0,0
Misprint,0,0,-5000,0,0
"""


@pytest.fixture(scope="module")
def scored_database(create_cli, tmp_path_factory):
    directory, cli = tmp_path_factory.mktemp("inputs"), create_cli()
    write_survey(
        directory / "survey", TRUE_DISEASE_EFFECTS, participant_count=4000, treatment=False
    )
    (directory / "effects.csv").write_text(DRUG_EFFECTS_CSV)
    cli("load", "nhanes", directory / "survey")
    cli("load", "effects", directory / "effects.csv")
    cli("refresh", "--set", "paper_min_cases=50")
    return cli


def fetch_pivot(cli, table, index, columns, values):
    return cli.fetch_frame(f"FROM {table}").pivot(index=index, columns=columns, values=values)


def test_paper_score_is_negated_dot_product_of_signs(scored_database):
    drugs = fetch_pivot(scored_database, "paper.drug_effect", "drug", "lab", "sign")
    diseases = fetch_pivot(scored_database, "paper.disease_sign", "lab", "disease", "sign").loc[
        drugs.columns
    ]
    scores = fetch_pivot(scored_database, "paper.score", "drug", "disease", "score")
    np.testing.assert_array_equal(scores, -(drugs @ diseases))
    assert scores.loc["metformin", "type 2 diabetes"] == 2


@pytest.mark.parametrize(
    ("disease", "expected_first"),
    [("type 2 diabetes", "metformin"), ("heart attack", "atorvastatin")],
)
def test_top_ranks_true_treatment_first_and_harmful_drug_last(
    scored_database, disease, expected_first
):
    ranking = scored_database("top", disease, "--method", "lab", "--format", "json").json
    assert (ranking[0]["drug"], ranking[-1]["drug"]) == (expected_first, "prednisone")
    assert ranking[0]["score"] > 0 > ranking[-1]["score"]


def test_lab_score_terms_sum_to_score(scored_database):
    terms = fetch_pivot(
        scored_database, "results.lab_score_term", ["drug", "disease"], "lab", "contribution"
    )
    scores = (
        scored_database.fetch_frame("FROM results.lab_score").set_index(["drug", "disease"]).score
    )
    assert len(scores) == 14
    np.testing.assert_allclose(terms.sum(axis=1).reindex(scores.index, fill_value=0), scores)


def test_impossible_effect_scores_zero_and_explain_reports_reason(scored_database):
    explanation = scored_database("explain", "misprint", "heart attack", "--format", "json").json
    assert explanation["lab_score"][0]["score"] == 0
    assert explanation["lab_score"][0]["ci_low"] is None
    assert explanation["withheld"] == [
        {"withheld_for": "drug", "reason": "impossible size", "labs": "ldl"}
    ]


def test_explain_separates_inconclusive_from_withheld(scored_database):
    explanation = scored_database("explain", "metformin", "heart attack", "--format", "json").json
    assert explanation["withheld"] == []
    assert {"inconclusive_for": "drug", "labs": "hdl, ldl"} in explanation["inconclusive"]


def test_equivalence_margin_changes_statuses_but_no_score(scored_database, copy_database):
    cli = copy_database(scored_database)
    cli("refresh", "--set", "equivalence_margin_sd=10")
    status_query = "SELECT DISTINCT status FROM results.disease_sign WHERE sign = 0 AND effect <> 0"
    assert ("inconclusive",) in scored_database.fetch_rows(status_query)
    assert cli.fetch_rows(status_query) == [("ok",)]
    score_query = "FROM results.lab_score ORDER BY drug, disease"
    assert cli.fetch_rows(score_query) == scored_database.fetch_rows(score_query)


def test_unthresholded_effects_score_zero(scored_database, copy_database, write_lines):
    cli = copy_database(scored_database)
    cli("load", "effects", write_lines("drug,ldl,hba1c", "a,-30,-1", "b,2,0.1"))
    cli("refresh")
    for table in ("results.drug_effect", "paper.drug_effect"):
        assert cli.fetch_rows(f"SELECT DISTINCT sign FROM {table}") == [(0,)]
    assert not cli.fetch_rows("FROM results.lab_score WHERE score <> 0 OR ci_low IS NOT NULL")


def test_explain_terms_sum_to_each_score(scored_database):
    explanation = scored_database(
        "explain", "Lipitor", "Myocardial Infarction", "--format", "json"
    ).json
    for method, field in (("lab", "contribution"), ("paper", "points")):
        contributions = {term["lab"]: term[field] for term in explanation[f"{method}_terms"]}
        assert contributions["ldl"] > 0
        assert sum(contributions.values()) == pytest.approx(
            explanation[f"{method}_score"][0]["score"]
        )


@pytest.mark.parametrize(
    ("name", "expected_key"),
    [
        (" METFORMIN  hydrochloride", "metformin"),
        ("metformin + glyburide", "glyburide/metformin"),
        ("timolol eye drops", "timolol (ophthalmic)"),
        ("O'Neil's mixture", "o'neil's mixture"),
    ],
)
def test_explain_resolves_drug_name_variants(scored_database, name, expected_key):
    assert (
        f"score of {expected_key} for type 2 diabetes"
        in scored_database("explain", name, "T2DM").stdout
    )


def test_unknown_name_error_suggests_nearest_names(scored_database):
    assert "Nearest names: metformin" in scored_database.assert_fails(
        "explain", "metfromin", "heart attack"
    )
    assert "Nearest names: heart attack" in scored_database.assert_fails("top", "hart atack")
    assert "Nearest names: heart attack" in scored_database.assert_fails("top", "atack")
    assert "results for: metformin" in scored_database.assert_fails(
        "explain", "janumet", "heart attack"
    )


@pytest.mark.parametrize("command", [("explain", "lipitor", "T2DM"), ("top", "T2DM")])
def test_query_commands_import_no_numerical_library(scored_database, command):
    script = ROOT_DIRECTORY / "cli.py"
    arguments = [sys.executable, "-X", "importtime", script, "--db", scored_database.path, *command]
    log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "duckdb" in imported
    assert not imported & {"pandas", "numpy", "scipy", "pyarrow", "sqlglot"}


def test_explain_without_scores_names_missing_command(cli, write_lines):
    cli("load", "effects", write_lines("drug,ldl", "a,1"))
    assert "`pyrepurpose refresh`" in cli.assert_fails("explain", "a", "asthma")
    cli("refresh")
    assert "`load nhanes`" in cli.assert_fails("explain", "a", "asthma")
