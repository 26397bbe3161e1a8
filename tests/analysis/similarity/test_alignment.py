"""Smith-Waterman scores, against Biopython."""

import numpy as np
from Bio import Align
from hypothesis import given
from hypothesis import strategies as st

from pyrepurpose.analysis.similarity.alignment import MISSING_SCORE, align_missing_pairs

BLASTP = Align.PairwiseAligner(scoring="blastp", mode="local")


def align_all_pairs(sequences):
    cached_scores = np.full((len(sequences),) * 2, MISSING_SCORE, np.int32)
    return align_missing_pairs(sequences, cached_scores, thread_count=2)


@given(st.lists(st.text("ACDEFGHIKLMNPQRSTVWY", min_size=1, max_size=40), min_size=2, max_size=5))
def test_alignment_matches_biopython(fragments):
    first, second = fragments[:2]
    proteins = [*fragments, first + second, first * 2 + "GG" + second * 2, first * 2 + second * 2]
    expected = [[BLASTP.score(query, target) for target in proteins] for query in proteins]
    assert align_all_pairs(proteins).tolist() == expected


def test_alignment_handles_16_bit_overflow_and_rare_residues():
    assert align_all_pairs(["W" * 6100, "W" * 3000]).tolist() == [[67100, 33000], [33000, 33000]]
    assert align_all_pairs(["AUOA", "ACXA"])[0, 1] == BLASTP.score("ACXA", "ACXA")
