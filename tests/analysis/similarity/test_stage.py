"""The six similarity stages, on small files in the formats of the public sources."""

from functools import partial
from math import log, sqrt

import numpy as np
import pytest
from Bio import Align

from pyrepurpose.analysis.similarity import cache
from pyrepurpose.analysis.similarity.alignment import MISSING_SCORE, align_missing_pairs
from pyrepurpose.analysis.similarity.fingerprints import compute_fingerprints
from tests.support.knowledge import SEQUENCES

BLASTP = Align.PairwiseAligner(scoring="blastp", mode="local")
approx = partial(pytest.approx, abs=1e-6)  # similarities are stored with 6 decimals


def fetch_similarities(cli):
    rows = cli.fetch_rows("SELECT source, a, b, similarity FROM knowledge.similarity")
    return {row[:3]: row[3] for row in rows}


def compute_normalized_score(first_number, second_number):
    """Align two of the fixture's proteins, given by the last digit of their accessions."""
    first, second = (SEQUENCES[f"P0000{number}"] for number in (first_number, second_number))
    self_scores = BLASTP.score(first, first) * BLASTP.score(second, second)
    return BLASTP.score(first, second) / sqrt(self_scores)


@pytest.fixture(scope="module")
def similarities(knowledge_database):
    return fetch_similarities(knowledge_database)


def test_chemical_similarity_is_tanimoto_of_pubchem_fingerprints(similarities):
    ethanol, metformin = (
        {index for index, bit in enumerate(bits) if bit == "1"}
        for bits in compute_fingerprints(["CCO", "CN(C)C(=N)NC(N)=N"]).values()
    )
    # From PubChem's key list: 344 C(~C)(~H), 366 C(~H)(~O), 406 O(~C)(~H) and so on.
    assert ethanol == {0, 9, 18, 283, 284, 286, 308, 344, 346, 352, 366, 374, 406, 571}
    # One structure is loaded as InChI and the other as SMILES.
    expected = len(ethanol & metformin) / len(ethanol | metformin)
    assert similarities["chemical", "ethanol", "metformin"] == approx(expected)


def test_target_similarity_is_mean_alignment_of_mechanism_targets(similarities):
    expected = (compute_normalized_score(1, 2) + 1) / 2
    assert similarities["target", "aspirin", "ibuprofen"] == approx(expected)
    scores = [compute_normalized_score(first, second) for first in (1, 2) for second in (4, 5)]
    assert similarities["target", "aspirin", "atenolol"] == approx(np.mean(scores))


def test_side_effect_similarity_is_tanimoto_of_preferred_terms(similarities):
    assert similarities["side_effect", "aspirin", "ibuprofen"] == approx(2 / (3 + 4 - 2))
    assert similarities["side_effect", "aspirin", "metformin"] == approx(1 / (3 + 2 - 1))


def test_phenotype_similarity_is_cosine_of_weighted_counts(similarities):
    # Each of these symptoms occurs in two diseases, so the weights cancel.
    expected = 9 * 3 / sqrt((81 + 16) * (9 + 4))
    assert similarities["phenotype", "asthma", "bronchitis"] == approx(expected)
    assert ("phenotype", "asthma", "gout") not in similarities


def test_ontology_similarity_is_information_content_of_common_ancestor(similarities):
    # Of the 8 non-obsolete terms, 3 are airway disorders.
    assert similarities["ontology", "asthma", "bronchitis"] == approx(-log(3 / 8) / log(8))
    assert similarities["ontology", "asthma", "asthma"] == 1
    assert ("ontology", "asthma", "gout") not in similarities  # they share only the root


def test_gene_similarity_is_mean_alignment_of_gene_products(similarities):
    expected = (1 + compute_normalized_score(4, 5)) / 2
    assert similarities["gene", "asthma", "bronchitis"] == approx(expected)
    assert similarities["gene", "gout", "type 2 diabetes"] == approx(compute_normalized_score(1, 3))


def test_uncovered_entity_is_distinct_from_zero_similarity(similarities):
    def get_sources(key):
        return {source for source, *pair in similarities if key in pair}

    assert get_sources("allopurinol") == {"chemical"}
    assert get_sources("colchicine") == {"target", "side_effect"}  # its structure is invalid
    assert get_sources("hypertension") == {"phenotype", "ontology"}
    # The diagonal marks albuterol as covered, so its absent pair with aspirin means 0.
    assert similarities["side_effect", "albuterol", "albuterol"] == 1
    assert ("side_effect", "albuterol", "aspirin") not in similarities


def test_recomputation_reuses_cached_fingerprints_and_alignments(
    knowledge_database, copy_database, similarities, tmp_path, monkeypatch
):
    missing_counts = []

    def record_missing_count(sequences, cached_scores, thread_count):
        missing_counts.append(int((cached_scores == MISSING_SCORE).sum()))
        return align_missing_pairs(sequences, cached_scores, thread_count)

    monkeypatch.setattr(cache, "compute_fingerprints", None)
    monkeypatch.setattr(cache, "align_missing_pairs", record_missing_count)
    cli, path = copy_database(knowledge_database), tmp_path / "indications.csv"
    # The new disease changes `knowledge.compared`, which makes the similarities stale.
    path.write_text("drug,disease\naspirin,airway disorder\n")
    cli("load", "indications", path)
    cli("refresh")
    assert missing_counts == [0, 0]
    assert fetch_similarities(cli).items() > similarities.items()
