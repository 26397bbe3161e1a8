"""`refresh`, `top`, `moves`, `explain` and `evaluate` on planted groups."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from pyrepurpose.simulation.knowledge import write_knowledge
from pyrepurpose.simulation.survey import write_survey

pytestmark = pytest.mark.usefixtures("one_thread")

DRUGS = [f"compound {letter}{other}" for letter in "abcdef" for other in "klmnopqrst"]
DISEASES = ["asthma", "stroke", *(f"illness {a}{b}" for a in "ab" for b in "klmnopqrstu")]
CANDIDATES = "FROM results.candidate ORDER BY drug, disease"
LOG_ODDS_COLUMNS = "baseline|from_"


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    """The first drug and the last disease have similarities and no indication."""
    groups = {"drug_groups": np.arange(60) % 4, "disease_groups": np.arange(24) % 4}
    knowledge = write_knowledge(
        tmp_path_factory.mktemp("in"), DRUGS, DISEASES, source_count=2, **groups
    )
    pairs = pd.read_csv(knowledge.indications)
    pairs = pairs[(pairs.drug != DRUGS[0]) & (pairs.disease != DISEASES[-1])]
    pairs.to_csv(knowledge.indications, index=False)
    return knowledge


@pytest.fixture(scope="module")
def laboratory(create_cli, tmp_path_factory):
    """Drug effects that are independent of the planted groups."""
    directory, cli = tmp_path_factory.mktemp("lab"), create_cli()
    shifts = {"asthma": {"glucose": 1.0}, "stroke": {"glucose": -1.0, "albumin": -1.0}}
    write_survey(directory / "survey", shifts, participant_count=1500, treatment=False)
    effects = np.random.default_rng(0).normal(0, 8, 30)
    pd.DataFrame({"drug": DRUGS[:30], "lab": "glucose", "effect": effects, "std_error": 1}).to_csv(
        directory / "effects.csv", index=False
    )
    cli("load", "nhanes", directory / "survey")
    cli("load", "effects", directory / "effects.csv")
    cli("refresh")
    return cli


@pytest.fixture(scope="module")
def ranked(laboratory, copy_database, truth):
    cli = copy_database(laboratory)
    cli("load", "indications", truth.indications)
    for entities, files in (
        ("drugs", truth.drug_similarities),
        ("diseases", truth.disease_similarities),
    ):
        for name, path in files.items():
            cli("load", "similarity", path, "--of", entities, "--name", name)
    with cli.open_for_write() as connection:
        connection.execute(f"INSERT INTO knowledge.adverse_disease VALUES ('{DRUGS[0]}', 'asthma')")
    cli("--threads", 1, "refresh")
    return cli


@pytest.fixture(scope="module")
def evaluated(ranked, copy_database, truth, tmp_path_factory):
    cli, path = copy_database(ranked), tmp_path_factory.mktemp("gold") / "gold.csv"
    pd.DataFrame(truth.treats.astype(int), DRUGS, DISEASES).to_csv(path)
    cli("load", "indications", path, "--name", "gold", "--evaluation-only")
    return cli, cli("evaluate", "--set", "cv_folds=2", "--format", "json")


def compute_unlisted_auc(cli, truth):
    candidates = cli.fetch_frame("FROM results.candidate WHERE NOT known")
    treats = truth.treats[candidates.drug.map(DRUGS.index), candidates.disease.map(DISEASES.index)]
    return roc_auc_score(treats, candidates.score)


def test_ranking_without_indications_equals_lab_score(laboratory):
    query = "SELECT drug, disease, score FROM results.{} ORDER BY ALL"
    assert laboratory.fetch_rows(query.format("candidate")) == laboratory.fetch_rows(
        query.format("lab_score")
    )
    result = laboratory("top", "asthma", "--format", "json")
    assert result.json[0]["score"] > 0
    assert "laboratory score alone" in result.stderr
    for row in result.json:
        assert bool(row["caution"]) == (row["score"] <= 0)


def test_evaluate_without_indications_prints_the_controls(laboratory, copy_database):
    sections = copy_database(laboratory)("evaluate", "--format", "json").json
    assert not sections["cross_validation"]
    assert {row["controls"] for row in sections["controls"]} == {"positive", "negative"}


def test_ranking_puts_unlisted_indications_first(ranked, truth):
    assert compute_unlisted_auc(ranked, truth) > 0.93
    drugs = ranked("top", DISEASES[-1], "-n", 8, "--format", "json").json
    assert {DRUGS.index(row["drug"]) % 4 for row in drugs} == {3}
    diseases = ranked("top", "--drug", DRUGS[0], "-n", 3, "--format", "json").json
    assert {DISEASES.index(row["disease"]) % 4 for row in diseases} == {0}


@pytest.mark.parametrize("entities", ["drugs", "diseases", None])
def test_ranking_accepts_any_subset_of_evidence(cli, truth, entities):
    cli("load", "indications", truth.indications)
    if entities:
        files = truth.drug_similarities if entities == "drugs" else truth.disease_similarities
        cli("load", "similarity", next(iter(files.values())), "--of", entities)
    cli("refresh")
    assert compute_unlisted_auc(cli, truth) > 0.8


def test_ranking_accepts_single_indication(cli, truth, tmp_path):
    (path := tmp_path / "one.csv").write_text(f"drug,disease\n{DRUGS[1]},stroke\n")
    cli("load", "indications", path)
    cli("load", "similarity", truth.drug_similarities["target"], "--of", "drugs")
    cli("evaluate")
    nearest = cli("top", "stroke", "-n", 3, "--format", "json").json
    assert {DRUGS.index(row["drug"]) % 4 for row in nearest} == {1}


def test_stored_ranks_intervals_and_log_odds_match_scores(ranked):
    candidates = ranked.fetch_frame(CANDIDATES)
    assert len(candidates) == len(DRUGS) * len(DISEASES)
    assert (
        candidates["rank"] == candidates.groupby("disease").score.rank("min", ascending=False)
    ).all()
    assert candidates["rank"].between(candidates.rank_best, candidates.rank_worst).all()
    assert (candidates.rank_best < candidates.rank_worst).any()
    np.testing.assert_allclose(
        candidates.filter(regex=LOG_ODDS_COLUMNS).sum(axis=1), logit(candidates.score), atol=0.01
    )
    basis = candidates.set_index(["drug", "disease"]).basis
    corners = [basis[drug, disease] for drug in DRUGS[:2] for disease in DISEASES[-2:]]
    assert corners == ["disease", "neither", "both", "drug"]


def test_scores_are_independent_of_thread_count(ranked, copy_database):
    rerun = copy_database(ranked)
    with rerun.open_for_write() as connection:
        connection.execute("DELETE FROM results.candidate; DELETE FROM results.ddr_score")
    rerun("--threads", 4, "refresh")
    assert rerun.fetch_rows(CANDIDATES) == ranked.fetch_rows(CANDIDATES)
    assert not rerun.fetch_rows("FROM results.candidate_move")


@pytest.mark.parametrize("method", ["candidate", "ddr"])
def test_top_hides_known_indications_by_default(ranked, method):
    hidden, with_known = (
        ranked("top", "Asthma", "--method", method, "--format", "json", *options)
        for options in ([], ["--known"])
    )
    assert not any(row["known"] for row in hidden.json)
    assert "Known indications are hidden" in hidden.stderr
    assert any(row["known"] for row in with_known.json)
    assert [row["rank"] for row in with_known.json] == list(range(1, 21))


def test_top_flags_a_listed_side_effect(ranked):
    rows = ranked("top", "asthma", "-n", 60, "--format", "json").json
    assert [row["drug"] for row in rows if "side effect" in row["caution"]] == [DRUGS[0]]


def test_top_errors_suggest_correction(ranked):
    assert "Nearest names: asthma" in ranked.assert_fails("top", "asthmaa")
    assert "Name a disease or a drug" in ranked.assert_fails("top")


def test_explain_lists_known_neighbors_and_sums_to_score(ranked, truth):
    sections = ranked("explain", DRUGS[0], "asthma", "--format", "json").json
    total = sum(part["log_odds"] for part in sections["evidence"])
    assert total == pytest.approx(logit(sections["candidate"][0]["score"]), abs=0.01)
    assert sections["similar_drugs"]
    for row in sections["similar_drugs"]:
        assert truth.listed[DRUGS.index(row["drug"]), 0]
        if row["source"] in truth.drug_similarities:
            matrix = pd.read_csv(truth.drug_similarities[row["source"]], index_col=0)
            assert row["similarity"] == pytest.approx(matrix[DRUGS[0]][row["drug"]], abs=1e-3)


def test_moves_compares_with_previous_ranking(ranked, copy_database, tmp_path):
    cli, path = copy_database(ranked), tmp_path / "more.csv"
    pd.DataFrame({"drug": DRUGS[2:50:4], "disease": "asthma"}).to_csv(path, index=False)
    cli("load", "indications", path, "--name", "more")
    cli("refresh")
    query = "SELECT drug, rank FROM results.candidate WHERE disease = 'asthma'"
    before, after = (dict(runner.fetch_rows(query)) for runner in (ranked, cli))
    moves = cli("moves", "asthma", "--format", "json").json
    entered = {drug for drug in DRUGS if after[drug] <= 20 < before[drug]}
    assert entered
    assert {row["drug"] for row in moves if row["movement"] == "entered"} == entered
    for row in moves:
        assert (row["previous_rank"], row["rank"]) == (before[row["drug"]], after[row["drug"]])


def test_stored_blocks_are_the_means_of_their_clusters(ranked):
    candidates = ranked.fetch_frame(CANDIDATES)
    clusters = ranked.fetch_frame("FROM results.score_cluster WHERE method = 'candidate'")
    cluster_ids = clusters.set_index("name").cluster
    means = candidates.groupby(
        [candidates.drug.map(cluster_ids), candidates.disease.map(cluster_ids)]
    ).score.mean()
    blocks = "FROM results.score_block WHERE method = 'candidate' ORDER BY ALL"
    np.testing.assert_allclose(ranked.fetch_frame(blocks).mean_score, means)
    assert sorted(clusters[clusters.entity == "drug"].position) == list(range(1, 61))


def test_ddr_stores_weights_and_groups(ranked):
    weights = ranked.fetch_frame("FROM results.source_weight")
    np.testing.assert_allclose(weights.groupby("entity").weight.sum(), [1, 1])
    assert weights.held_out_auc.min() > 0.7
    groups = ranked.fetch_frame("FROM results.drug_group WHERE rank = 1")
    planted = groups.drug.map(DRUGS.index) % 4
    assert (planted.groupby(groups.group_id).nunique() == 1).mean() > 0.8


def test_evaluate_compares_methods_with_baselines(evaluated):
    cli, result = evaluated
    rows = [row for row in result.json["cross_validation"] if row["experiment"] == "held-out drugs"]
    auc = {row["method"]: row["auc"] for row in rows}
    assert len([method for method in auc if method.startswith("ddr")]) == 4
    assert min(auc["candidate"], auc["ddr"], auc["predict"]) > auc["popularity"] + 0.15
    roc = cli.fetch_frame(
        "FROM results.roc_point WHERE experiment = 'held-out drugs' AND method = 'ddr' ORDER BY 3"
    )
    area = np.trapezoid(roc.true_positive_rate, roc.false_positive_rate)
    assert area == pytest.approx(auc["ddr"], abs=0.01)
    assert len(cli.fetch_rows("FROM results.source_weight_spread WHERE n_fits = 2")) == 4


def test_evaluate_measures_the_stored_lists(evaluated, truth):
    cli, result = evaluated
    head = cli.fetch_frame("FROM results.candidate WHERE rank <= 20")
    hits = truth.treats[head.drug.map(DRUGS.index), head.disease.map(DISEASES.index)]
    rows_by_method = {
        row["method"]: row for row in result.json["lists"] if row["experiment"] == "all pairs"
    }
    assert rows_by_method["candidate"]["p_at_20"] == pytest.approx(hits.mean())
    assert rows_by_method["chance"]["p_at_20"] == pytest.approx(0.25)
    assert "ddr" not in rows_by_method  # it was fitted to some of these pairs


def test_evaluation_set_is_excluded_from_training(evaluated, ranked):
    assert evaluated[0].fetch_rows(CANDIDATES) == ranked.fetch_rows(CANDIDATES)


def test_evaluate_warns_of_no_laboratory_gain(evaluated):
    assert "laboratory evidence adds nothing measurable" in evaluated[1].stderr
    assert "There are: gold, training" in evaluated[0].assert_fails("evaluate", "--reference", "x")


def test_leave_disease_out_recovers_planted_group(evaluated):
    top_rows = evaluated[0].fetch_frame("FROM results.leave_disease_out WHERE rank <= 10")
    assert top_rows.disease.nunique() == 5
    assert (
        top_rows.drug.map(DRUGS.index) % 4 == top_rows.disease.map(DISEASES.index) % 4
    ).mean() > 0.9
