"""Equations 1 to 6 of the DDR paper.

Each function takes a sparse matrix of shape (entities, features), where an entity is a drug or a
disease, and returns similarities of shape (entities, entities).
"""

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from pyrepurpose.core.typing import FloatArray, IntArray


def compute_tanimoto(profiles: csr_array) -> FloatArray:
    """Equations 1 and 3: the intersection over the union of the rows of the binary `profiles`."""
    bits = profiles.astype(np.float32).toarray()  # sums of 0 and 1 are exact
    intersection = (bits @ bits.T).astype(np.float64)
    feature_counts = intersection.diagonal()
    return intersection / (feature_counts[:, None] + feature_counts - intersection)


def compute_tfidf_cosine(counts: csr_array) -> FloatArray:
    """Equation 4: the cosine of `counts` times 1 + ln((1 + n) / (1 + rows with the feature))."""
    unit_rows = TfidfTransformer().fit_transform(counts)
    return (unit_rows @ unit_rows.T).toarray()


def compute_resnik(ancestors: csr_array, probability: FloatArray, term_count: int) -> FloatArray:
    """Equation 5: the information content of the most informative common ancestor.

    Args:
        ancestors: (diseases, terms): nonzero where the term is the disease's or an ancestor of it.
        probability: (terms,): the fraction of the ontology's terms that each term subsumes.
        term_count: The ontology's size. The result is relative to a leaf's log(`term_count`).
    """
    information_content = -np.log(probability) / np.log(max(term_count, 2))
    by_term = ancestors.tocsc()
    similarity = np.zeros((ancestors.shape[0],) * 2)
    for term in np.argsort(information_content):  # more informative terms overwrite the others
        diseases = by_term.indices[by_term.indptr[term] : by_term.indptr[term + 1]]
        similarity[np.ix_(diseases, diseases)] = information_content[term]
    return similarity


def compute_mean_alignment(proteins: csr_array, scores: IntArray) -> FloatArray:
    """Equations 2 and 6: the mean normalized alignment score between two sets of proteins.

    Args:
        proteins: (entities, proteins): 1 for each target of a drug or gene product of a disease.
        scores: (proteins, proteins). Each is divided by the geometric mean of the two self-scores.
    """
    self_scores = np.maximum(scores.diagonal(), 1)
    weights = csr_array(normalize(proteins, norm="l1")) * (1 / np.sqrt(self_scores))
    return weights @ (weights @ scores).T
