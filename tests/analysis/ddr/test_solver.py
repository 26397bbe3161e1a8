from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrepurpose.analysis.ddr.solver import DdrOptions, fit_ddr
from pyrepurpose.analysis.evaluation.splits import HELD_OUT_DISEASES, HELD_OUT_DRUGS, iter_splits
from tests.support.ranking import mask_entities, prepare_dataset_sources, simulate_dataset

pytestmark = pytest.mark.usefixtures("one_thread")


def fit_dataset(dataset, **options):
    sources = prepare_dataset_sources(dataset)
    return fit_ddr(dataset.indication_matrix, *sources, DdrOptions(**options))


@given(
    seed=st.integers(0, 999),
    ridge=st.sampled_from([0, 6]),
    penalty=st.sampled_from([0, 0.1, 8]),
    similarity_weight=st.sampled_from([0, 0.15, 30]),
)
def test_fit_decreases_objective_and_satisfies_constraints(seed, ridge, penalty, similarity_weight):
    dataset = simulate_dataset(24, 18, 3, seed)
    similarities = dataset.drug_similarities
    similarities["precise"] = mask_entities(similarities["precise"], [1, 5, 7])
    fit = fit_dataset(
        dataset, ridge=ridge, weight_penalty=penalty, similarity_weight=similarity_weight, seed=seed
    )
    assert np.diff(fit.objective_history).max() <= 1e-5 * fit.objective_history[0]
    assert fit.objective_history[-1] < fit.objective_history[0]
    assert min(factor.min() for factor in (fit.drug_groups, fit.disease_groups, fit.links)) >= 0
    for weights in (fit.drug_weights, fit.disease_weights):
        assert min(weights.values()) >= 0
        assert sum(weights.values()) == pytest.approx(1)


def test_objective_equals_equation_7(planted_dataset):
    fit = fit_dataset(planted_dataset, ridge=0, weight_penalty=0, similarity_weight=0.4)
    indication_matrix, scores = planted_dataset.indication_matrix, fit.compute_scores()
    is_observed = np.outer(indication_matrix.any(axis=1), indication_matrix.any(axis=0))
    theta = np.where(is_observed, indication_matrix, scores)
    expected = ((theta - scores) ** 2).sum()
    drug_sources, disease_sources = prepare_dataset_sources(planted_dataset)
    for sources, groups, weights in (
        (drug_sources, fit.drug_groups, fit.drug_weights),
        (disease_sources, fit.disease_groups, fit.disease_weights),
    ):
        for source in sources:
            error = ((source.kernel - groups @ groups.T) ** 2).sum()
            expected += 0.4 * weights.get(source.name, 0) * error
    assert fit.objective_history[-1] == pytest.approx(expected, rel=1e-4)


def test_fit_is_determined_by_seed(planted_dataset):
    first, same_seed, other_seed = (
        fit_dataset(planted_dataset, seed=seed).compute_scores() for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, same_seed)
    assert not np.array_equal(first, other_seed)


@pytest.mark.parametrize("experiment", [HELD_OUT_DRUGS, HELD_OUT_DISEASES])
def test_fit_recovers_indications_of_held_out_entities(planted_dataset, experiment):
    split = next(iter_splits(planted_dataset.indication_matrix, experiment, 4, 0))
    fit = fit_dataset(replace(planted_dataset, indication_matrix=split.training_matrix))
    assert split.rank_test_pairs(fit.compute_scores()).compute_auc() > 0.8


@pytest.mark.parametrize("kind", ["constant", "uniform", "low rank"])
def test_fit_ignores_uninformative_source(planted_dataset, kind):
    rng = np.random.default_rng(1)
    noise, points = rng.random((120, 120)), rng.random((120, 3))
    similarity = {
        "constant": np.full((120, 120), 0.5),
        "uniform": (noise + noise.T) / 2,
        "low rank": np.exp(-((points[:, None] - points) ** 2).sum(axis=2)),
    }[kind]
    similarities = planted_dataset.drug_similarities | {"uninformative": similarity}
    np.testing.assert_array_equal(
        fit_dataset(replace(planted_dataset, drug_similarities=similarities)).compute_scores(),
        fit_dataset(planted_dataset).compute_scores(),
    )


def test_fit_accepts_no_disease_sources(planted_dataset):
    split = next(iter_splits(planted_dataset.indication_matrix, HELD_OUT_DRUGS, 4, 0))
    fit = fit_dataset(
        replace(planted_dataset, indication_matrix=split.training_matrix, disease_similarities={})
    )
    assert fit.disease_weights == {}
    assert split.rank_test_pairs(fit.compute_scores()).compute_auc() > 0.8


def test_block_without_updates_keeps_uniform_weights(planted_dataset):
    fit = fit_dataset(planted_dataset, update_diseases=False)
    assert set(fit.disease_weights.values()) == {0.5}
    assert 0.5 not in fit.drug_weights.values()
