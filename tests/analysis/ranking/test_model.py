from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from pyrepurpose.analysis.evaluation.baselines import score_by_popularity
from pyrepurpose.analysis.evaluation.splits import EXPERIMENTS, HELD_OUT_DRUGS, iter_splits
from pyrepurpose.analysis.metrics import RankedList
from pyrepurpose.analysis.ranking.inputs import LAB_PROFILE_SOURCE
from pyrepurpose.analysis.ranking.model import CONTRIBUTION_NAMES, RankingOptions, rank_pairs
from tests.support.ranking import mask_entities

pytestmark = pytest.mark.usefixtures("one_thread")

OPTIONS = RankingOptions(seed=0, thread_count=1)


@pytest.fixture(scope="module")
def indication_matrix(planted_dataset):
    return planted_dataset.indication_matrix


@pytest.fixture(scope="module")
def inputs(planted_dataset):
    return planted_dataset.prepare_inputs(seed=0, thread_count=1)


@pytest.fixture(scope="module")
def ranking(indication_matrix, inputs):
    return rank_pairs(indication_matrix, inputs, OPTIONS)


def rank_dataset(dataset):
    inputs = dataset.prepare_inputs(seed=0, thread_count=1)
    return rank_pairs(dataset.indication_matrix, inputs, OPTIONS)


def get_contribution(ranking, name):
    return ranking.contributions[CONTRIBUTION_NAMES.index(name)]


def compute_split_auc(split, inputs):
    ranking = rank_pairs(split.training_matrix, inputs, OPTIONS, split.is_test)
    return split.rank_test_pairs(ranking.compute_log_odds()).compute_auc()


@pytest.mark.parametrize(
    "case", ["known", "unknown", "only in row", "only in column", "only in both"]
)
def test_score_is_independent_of_pair_label(indication_matrix, inputs, case):
    original = indication_matrix.copy()
    drug, disease = np.argwhere(original == (case != "unknown"))[40]
    if case in ("only in row", "only in both"):
        original[drug] = np.arange(original.shape[1]) == disease
    if case in ("only in column", "only in both"):
        original[:, disease] = np.arange(len(original)) == drug
    flipped, is_requested = original.copy(), np.zeros(original.shape, bool)
    flipped[drug, disease] = 1 - original[drug, disease]
    is_requested[drug] = is_requested[:, disease] = True
    before, after = (
        rank_pairs(labels, inputs, OPTIONS, is_requested).compute_log_odds()
        for labels in (original, flipped)
    )
    assert after[drug, disease] == pytest.approx(before[drug, disease], abs=1e-3)
    assert np.abs(after - before).max() > 0.05  # the label does affect other pairs


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_ranking_recovers_planted_indications(indication_matrix, inputs, experiment):
    split = next(iter_splits(indication_matrix, experiment, 4, 0))
    assert compute_split_auc(split, inputs) > 0.87


def test_ranking_matches_popularity_baseline_on_shuffled_labels(indication_matrix, inputs):
    # Each disease keeps its drug count.
    shuffled, differences = np.random.default_rng(0).permuted(indication_matrix, axis=0), []
    for split in iter_splits(shuffled, HELD_OUT_DRUGS, 3, 0):
        # The ranking treats a disease without indications as new; the baseline, as unpopular.
        split = replace(split, is_test=split.is_test & split.training_matrix.any(axis=0))
        baseline = split.rank_test_pairs(score_by_popularity(split.training_matrix))
        differences.append(compute_split_auc(split, inputs) - baseline.compute_auc())
    assert -0.04 < np.mean(differences) < 0.01


def test_scores_are_calibrated(indication_matrix, ranking):
    scores = expit(ranking.compute_log_odds())
    for is_in_bin in (scores < 0.1, scores >= 0.1):
        expected = indication_matrix[is_in_bin].mean()
        assert scores[is_in_bin].mean() == pytest.approx(expected, rel=0.4)


def test_contributions_sum_to_log_odds_with_common_baseline(indication_matrix, ranking):
    total = ranking.contributions.sum(axis=0)
    np.testing.assert_allclose(total, ranking.compute_log_odds(), atol=1e-4)
    drugs, disease = indication_matrix.sum(axis=1) > 1, indication_matrix.sum(axis=0).argmax()
    assert np.ptp(get_contribution(ranking, "baseline")[drugs, disease]) < 1e-3
    assert not get_contribution(ranking, "laboratory").any()


def test_ranking_is_independent_of_thread_count(indication_matrix, inputs, ranking):
    threaded = rank_pairs(indication_matrix, inputs, replace(OPTIONS, thread_count=8))
    np.testing.assert_array_equal(threaded.member_log_odds, ranking.member_log_odds)


def test_lab_score_contribution_grows_with_predictive_value(planted_dataset, indication_matrix):
    rng = np.random.default_rng(0)
    labels = (rng.random(indication_matrix.shape) < 0.05).astype(np.float32)
    noise = rng.standard_normal(labels.shape, np.float32)
    lab_scores = (noise + 2 * labels, noise)
    predictive, uninformative = (
        rank_dataset(replace(planted_dataset, indication_matrix=labels, lab_score=lab_score))
        for lab_score in lab_scores
    )
    ranked = RankedList.from_scores(predictive.compute_log_odds().ravel(), labels.ravel() > 0)
    assert ranked.compute_auc() > 0.88
    contributions = [
        get_contribution(ranking, "laboratory") for ranking in (predictive, uninformative)
    ]
    assert contributions[1].std() < contributions[0].std() / 2
    for contribution, lab_score in zip(contributions, lab_scores, strict=True):
        assert (contribution * lab_score >= 0).all()


def test_lab_profile_alone_adds_no_similar_drug_contribution(planted_dataset, indication_matrix):
    labels, matched_drug = indication_matrix.copy(), indication_matrix.sum(axis=1)[1:].argmax() + 1
    labels[0] = 0
    similarities = {
        name: mask_entities(similarity, [0])
        for name, similarity in planted_dataset.drug_similarities.items()
    }
    lab_by_drug = np.random.default_rng(0).permutation(len(labels)) % 40
    lab_by_drug[0] = lab_by_drug[matched_drug]
    similarities[LAB_PROFILE_SOURCE] = (lab_by_drug[:, None] == lab_by_drug).astype(np.float32)
    dataset = replace(planted_dataset, indication_matrix=labels, drug_similarities=similarities)
    contribution = get_contribution(rank_dataset(dataset), "similar_drugs")
    assert not contribution[0].any()
    assert contribution[matched_drug].max() > 0.3
