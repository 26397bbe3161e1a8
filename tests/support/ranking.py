"""Simulated ranking datasets with planted groups."""

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from pyrepurpose.analysis.ddr.sources import prepare_sources
from pyrepurpose.analysis.ranking.fusion import fuse_sources
from pyrepurpose.analysis.ranking.inputs import RankingDataset

EMBEDDING_SIZE = 16


def simulate_dataset(drug_count, disease_count, group_count, seed=0):
    """Return a dataset in which drugs treat diseases of their own group, of varying popularity."""
    rng = np.random.default_rng(seed)
    groups = [rng.permutation(count) % group_count for count in (drug_count, disease_count)]

    def simulate_similarity(labels, noise):
        points = rng.normal(size=(group_count, EMBEDDING_SIZE))[labels]
        points += rng.normal(0, noise, points.shape)
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        return ((1 + points @ points.T) / 2).astype(np.float32)

    probability = np.where(groups[0][:, None] == groups[1], 0.7, 0.005)
    is_indication = rng.random(probability.shape) < probability * rng.beta(1, 1, disease_count)
    similarities = (
        {"precise": simulate_similarity(labels, 0.6), "noisy": simulate_similarity(labels, 1.2)}
        for labels in groups
    )
    return RankingDataset(is_indication.astype(np.float32), *similarities)


def mask_entities(similarity, indices):
    """Return a copy of `similarity` in which the rows and columns `indices` are missing."""
    similarity = similarity.copy()
    similarity[indices], similarity[:, indices] = np.nan, np.nan
    return similarity


def prepare_dataset_sources(dataset):
    """Return the drug sources and the disease sources."""
    return (
        prepare_sources(dataset.drug_similarities, thread_count=1),
        prepare_sources(dataset.disease_similarities, thread_count=1),
    )


def fuse_dataset_sources(dataset):
    """Return the drug kernels and the disease kernels."""
    inputs = dataset.prepare_inputs(seed=0, thread_count=1)
    return (
        fuse_sources(inputs.drug_sources, inputs.drug_groups, dataset.indication_matrix),
        fuse_sources(inputs.disease_sources, inputs.disease_groups, dataset.indication_matrix.T),
    )


@pytest.fixture(scope="session")
def planted_dataset():
    return simulate_dataset(120, 80, 8)


@pytest.fixture
def one_thread():
    with threadpool_limits(1):
        yield
