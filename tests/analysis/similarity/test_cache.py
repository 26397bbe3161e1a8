"""The cache of alignment scores."""

from Bio import Align

from pyrepurpose.analysis.similarity.cache import get_alignment_scores
from pyrepurpose.warehouse.sql import execute


def test_alignment_cache_aligns_only_pairs_with_new_sequence(cli):
    with cli.open_for_write() as connection:
        get_alignment_scores(connection, ["MKWV", "ACDE"], thread_count=2)
        execute(connection, "UPDATE knowledge.alignment SET score = 777")
        scores = get_alignment_scores(connection, ["ACDE", "MKWF", "MKWV"], thread_count=2)
    assert (scores == 777).tolist() == [[1, 0, 1], [0, 0, 0], [1, 0, 1]]
    blastp = Align.PairwiseAligner(scoring="blastp", mode="local")
    assert scores[1, 2] == blastp.score("MKWF", "MKWV")
