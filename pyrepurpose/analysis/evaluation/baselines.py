"""The baseline methods. Each maps a 0/1 matrix of shape (drugs, diseases) to scores."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression

from pyrepurpose.analysis.ddr.sources import SimilaritySource, compute_vote_weights
from pyrepurpose.analysis.ranking.neighbors import compute_max_over_positives
from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray

_NEGATIVES_PER_POSITIVE = 2  # as in the PREDICT paper
_PAIRS_PER_BATCH = 512


def score_by_popularity(indication_matrix: FloatArray) -> FloatArray:
    """Return the product of the drug's and the disease's other indication counts, each plus 1."""
    drug_degrees = indication_matrix.sum(axis=1, keepdims=True) - indication_matrix
    disease_degrees = indication_matrix.sum(axis=0) - indication_matrix
    return (drug_degrees + 1) * (disease_degrees + 1)


def score_by_nearest_neighbors(
    indication_matrix: FloatArray,
    drug_sources: Sequence[SimilaritySource],
    disease_sources: Sequence[SimilaritySource],
) -> FloatArray:
    """Return the nearest drugs' vote plus the nearest diseases', each a mean over its sources."""
    scores = np.zeros_like(indication_matrix)
    for labels, sources, output in (
        (indication_matrix, drug_sources, scores),
        (indication_matrix.T, disease_sources, scores.T),
    ):
        has_indication = labels.any(axis=1)
        for source in sources:
            weights = compute_vote_weights(source.excess * has_indication, source.affinity)
            output += weights @ labels / len(sources)
    return scores


def score_by_predict(
    indication_matrix: FloatArray,
    drug_sources: Sequence[SimilaritySource],
    disease_sources: Sequence[SimilaritySource],
    is_requested: BoolArray,
    rng: np.random.Generator,
) -> FloatArray:
    """Score the pairs `is_requested` by PREDICT (Gottlieb et al. 2011). Other pairs get 0.

    For each drug source and disease source, a pair's feature is its maximum similarity to a known
    pair: the geometric mean of the two similarities. Logistic regression combines the features.
    If no requested drug has an indication, the training pairs exclude their own drug too; likewise
    for diseases. `rng` samples the negatives.
    """
    is_eligible = np.outer(indication_matrix.any(axis=1), indication_matrix.any(axis=0))
    unknown_pairs = np.flatnonzero(is_eligible & (indication_matrix == 0))
    scores = np.zeros_like(indication_matrix)
    if not len(unknown_pairs):
        return scores
    negative_count = _NEGATIVES_PER_POSITIVE * int(indication_matrix.sum())
    negatives = rng.permutation(unknown_pairs)[:negative_count]
    training_pairs = np.concatenate([np.flatnonzero(indication_matrix), negatives])
    drug_index, disease_index = np.unravel_index(
        np.concatenate([training_pairs, np.flatnonzero(is_requested)]), indication_matrix.shape
    )
    columns = _iter_predict_features(
        indication_matrix,
        drug_sources,
        disease_sources,
        drug_index,
        disease_index,
        include_same_drug=bool(indication_matrix[is_requested.any(axis=1)].any()),
        include_same_disease=bool(indication_matrix[:, is_requested.any(axis=0)].any()),
    )
    training_features, test_features = np.split(
        np.column_stack(list(columns)), [len(training_pairs)]
    )
    model = LogisticRegression().fit(training_features, indication_matrix.ravel()[training_pairs])
    scores[is_requested] = model.decision_function(test_features)
    return scores


def _iter_predict_features(
    indication_matrix: FloatArray,
    drug_sources: Sequence[SimilaritySource],
    disease_sources: Sequence[SimilaritySource],
    drug_index: IntArray,
    disease_index: IntArray,
    include_same_drug: bool,
    include_same_disease: bool,
) -> Iterator[FloatArray]:
    """Yield a vector of shape (pairs,) for each combination of drug source and disease source."""
    # Without a source, each entity is similar only to itself.
    drug_maxima = [
        compute_max_over_positives(source.excess, indication_matrix) for source in drug_sources
    ] or [0 * indication_matrix]
    disease_similarities = [source.excess for source in disease_sources] or [
        np.zeros((indication_matrix.shape[1],) * 2, np.float32)
    ]
    for other_drug_max, similarity in product(drug_maxima, disease_similarities):
        drug_max = (
            np.maximum(other_drug_max, indication_matrix) if include_same_drug else other_drug_max
        )
        pair_max = other_drug_max[drug_index, disease_index] * include_same_disease
        for start in range(0, len(drug_index), _PAIRS_PER_BATCH):
            batch = slice(start, start + _PAIRS_PER_BATCH)
            products = drug_max[drug_index[batch]] * similarity[disease_index[batch]]
            pair_max[batch] = np.maximum(pair_max[batch], products.max(axis=1))
        yield np.sqrt(pair_max)
