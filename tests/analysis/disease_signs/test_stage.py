"""Both disease sign stages, on simulated surveys."""

import numpy as np
import pytest

from pyrepurpose.simulation.survey import write_survey
from pyrepurpose.warehouse.sql import execute
from tests.support.nhanes import generate_cycle, write_tables

TRUE_EFFECTS = {
    "heart attack": {"crp": 0.5, "albumin": -0.3},
    "type 2 diabetes": {"hba1c": 1.0, "ldl": 0.6, "hdl": -0.4},
    "gout": {"urate": 0.3},
}


@pytest.fixture(scope="module")
def survey_database(create_cli, tmp_path_factory):
    directory = tmp_path_factory.mktemp("survey")
    write_survey(directory, TRUE_EFFECTS, participant_count=10_000)
    cli = create_cli()
    cli("load", "nhanes", directory)
    cli("refresh")
    return cli


def fetch_nonzero_signs(cli, table):
    rows = cli.fetch_rows(f"SELECT disease, lab, sign FROM {table} WHERE sign <> 0")
    return {(disease, lab): sign for disease, lab, sign in rows}


def test_default_method_recovers_true_effects(survey_database):
    true_effects = {
        (disease, lab): effect
        for disease, effects in TRUE_EFFECTS.items()
        for lab, effect in effects.items()
    }
    signs = fetch_nonzero_signs(survey_database, "results.disease_sign")
    expected_signs = {pair: np.sign(effect) for pair, effect in true_effects.items()}
    assert {pair: signs.get(pair) for pair in true_effects} == expected_signs
    assert len(signs) <= len(true_effects) + 1
    for disease, lab, effect, std_error in survey_database.fetch_rows(
        "SELECT disease, lab, difference / typical_sd, std_error * lab_sd / typical_sd "
        "FROM results.disease_sign JOIN results.disease_sign_detail USING (disease, lab) "
        "JOIN vocab.lab USING (lab)"
    ):
        assert effect == pytest.approx(true_effects.get((disease, lab), 0), abs=4 * std_error)


def test_paper_method_is_confounded_by_age_and_statins(survey_database):
    signs = fetch_nonzero_signs(survey_database, "paper.disease_sign")
    assert signs["heart attack", "ldl"] == -1
    assert len(signs) > 40
    assert {disease for disease, _ in signs} == {"heart attack", "type 2 diabetes"}
    assert survey_database.fetch_rows("SELECT count(*) FROM paper.disease_sign") == [(2 * 35,)]


def test_lab_correlation_is_valid_correlation_matrix(survey_database):
    correlations = survey_database.fetch_frame("FROM results.lab_correlation")
    matrix = correlations.pivot(index="lab", columns="other_lab")
    assert np.array_equal(matrix, matrix.T)
    assert (np.diag(matrix) == 1).all()
    assert np.linalg.eigvalsh(matrix).min() > -1e-9
    results = survey_database.fetch_frame("FROM nhanes.lab_result")
    expected = results.pivot(index="seqn", columns="lab", values="value").corr()
    assert np.abs(matrix.to_numpy() - expected.to_numpy()).max() < 0.04


def test_results_are_independent_of_thread_count(survey_database, copy_database):
    cli = copy_database(survey_database)
    with cli.open_for_write() as connection:
        execute(connection, "DELETE FROM meta.stage_run")
    cli("--threads", 3, "refresh")
    for table in ("paper.disease_sign", "results.disease_sign", "results.lab_correlation"):
        query = f"FROM {table} ORDER BY ALL"
        assert cli.fetch_rows(query) == survey_database.fetch_rows(query)


def test_rare_disease_keeps_rows_and_warning_names_setting(cli, tmp_path):
    cli("load", "nhanes", write_tables(tmp_path, generate_cycle("2015-2016")))
    assert "--set paper_min_cases=" in cli("refresh").stderr
    query = (
        "SELECT sign, status, p_value < 0.05 FROM paper.disease_sign "
        "WHERE lab = 'albumin' AND disease = 'type 2 diabetes'"
    )
    assert cli.fetch_rows(query) == [(0, "too few cases", True)]
    cli("refresh", "--set", "paper_min_cases=50", "--set", "sign_min_cases=500")
    assert cli.fetch_rows(query) == [(-1, "ok", True)]
    assert cli.fetch_rows("SELECT DISTINCT sign, status, effect FROM results.disease_sign") == [
        (0, "too few cases", None)
    ]


def test_lowered_lipid_sign_is_withheld_without_prescriptions(cli, tmp_path):
    tables = generate_cycle("2015-2016")
    del tables["RXQ_RX_I"]
    ldl_factor = np.where(tables["MCQ_I"]["MCQ160E"] == 1, 0.7, 1)
    tables["TRIGLY_I"]["LBDLDL"] *= ldl_factor[tables["TRIGLY_I"].index]
    cli("load", "nhanes", write_tables(tmp_path, tables))
    assert "RXQ_RX" in cli("refresh", "--set", "sign_min_cases=30").stderr
    assert cli.fetch_rows(
        "SELECT lab, sign, status FROM results.disease_sign WHERE disease = 'heart attack' "
        "AND q_value < 0.01 ORDER BY lab"
    ) == [("creatinine", 1, "ok"), ("ldl", 0, "treatment unknown")]


def test_cycle_without_prescriptions_is_excluded_only_from_drug_affected_labs(cli, tmp_path):
    latest_tables = generate_cycle("2021-2023", 300)
    del latest_tables["RXQ_RX_L"]
    query = "SELECT lab, n_cases FROM results.disease_sign WHERE disease = 'heart attack'"
    case_counts = []
    for added_tables in (generate_cycle("2015-2016"), latest_tables):
        cli("load", "nhanes", write_tables(tmp_path, added_tables))
        cli("refresh")
        case_counts.append(dict(cli.fetch_rows(query)))
    assert case_counts[1]["ldl"] == case_counts[0]["ldl"]
    assert case_counts[1]["albumin"] > case_counts[0]["albumin"]
