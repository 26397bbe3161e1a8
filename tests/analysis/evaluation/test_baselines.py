import numpy as np
import pytest

from pyrepurpose.analysis.evaluation.baselines import (
    _iter_predict_features,
    score_by_nearest_neighbors,
    score_by_predict,
)
from pyrepurpose.analysis.evaluation.splits import EXPERIMENTS, iter_splits
from tests.support.ranking import prepare_dataset_sources, simulate_dataset


def test_predict_features_match_exhaustive_search():
    dataset = simulate_dataset(15, 12, 2)
    (drug_source, _), (disease_source, _) = prepare_dataset_sources(dataset)
    drug_index, disease_index = np.indices((15, 12)).reshape(2, -1)
    (actual,) = _iter_predict_features(
        dataset.indication_matrix,
        [drug_source],
        [disease_source],
        drug_index,
        disease_index,
        include_same_drug=True,
        include_same_disease=True,
    )
    drug_similarity = drug_source.excess + np.eye(15)
    disease_similarity = disease_source.excess + np.eye(12)
    known_pairs = np.argwhere(dataset.indication_matrix)
    expected = [
        max(
            np.sqrt(drug_similarity[drug, known_drug] * disease_similarity[disease, known_disease])
            for known_drug, known_disease in known_pairs
            if (known_drug, known_disease) != (drug, disease)
        )
        for drug, disease in zip(drug_index, disease_index, strict=True)
    ]
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_baselines_recover_planted_indications(planted_dataset, experiment):
    split = next(iter_splits(planted_dataset.indication_matrix, experiment, 4, 0))
    sources, rng = prepare_dataset_sources(planted_dataset), np.random.default_rng(0)
    for scores in (
        score_by_nearest_neighbors(split.training_matrix, *sources),
        score_by_predict(split.training_matrix, *sources, split.is_test, rng),
    ):
        assert split.rank_test_pairs(scores).compute_auc() > 0.8
