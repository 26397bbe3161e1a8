"""Smith-Waterman scores between all pairs of a set of proteins, computed with Opal."""

import hashlib
import re
from collections.abc import Sequence

import numpy as np

from pyrepurpose.core.parallel import start_parallel_map
from pyrepurpose.core.progress import show_progress_bar
from pyrepurpose.core.typing import IntArray

# BLASTP's defaults: a gap of k residues costs 11 + k. Opal's GAP_OPEN includes the first residue.
SCORING_MATRIX, GAP_OPEN, GAP_EXTEND = "BLOSUM62", 12, 1
MISSING_SCORE = -1
_UNSUPPORTED_RESIDUE = re.compile("[^ARNDCQEGHILKMFPSTWYVBZ]")


def hash_sequence(sequence: str) -> str:
    """Return the cache key of `sequence`: a SHA-256 that also covers the scoring parameters."""
    text = f"{SCORING_MATRIX} {GAP_OPEN} {GAP_EXTEND} {sequence}"
    return hashlib.sha256(text.encode()).hexdigest()


def align_missing_pairs(
    sequences: Sequence[str], cached_scores: IntArray, thread_count: int
) -> IntArray:
    """Return a copy of `cached_scores` with every `MISSING_SCORE` replaced by the pair's score.

    Args:
        sequences: Amino acid sequences in one-letter codes.
        cached_scores: A symmetric matrix of shape (sequences, sequences).
        thread_count: The number of concurrent alignments.
    """
    import pyopal

    # Selenocysteine (U) is scored as cysteine, and other rare residues as unknown (X).
    residues = [_UNSUPPORTED_RESIDUE.sub("X", sequence.replace("U", "C")) for sequence in sequences]
    aligner = pyopal.Aligner(SCORING_MATRIX, gap_open=GAP_OPEN, gap_extend=GAP_EXTEND)
    database = pyopal.Database(residues)
    lengths = np.array([len(sequence) for sequence in residues])
    is_missing, scores = cached_scores == MISSING_SCORE, cached_scores.copy()
    # Opal aligns one query with many targets in SIMD lanes, and a long target leaves the other
    # lanes idle. So uncached sequences are the queries, in order of decreasing length.
    order = np.lexsort((-lengths, -is_missing.sum(axis=1)))
    jobs = [
        (query, order[rank:][is_missing[query, order[rank:]]]) for rank, query in enumerate(order)
    ]
    jobs = [(query, targets) for query, targets in jobs if len(targets)]

    def align_query(job: tuple[int, IntArray]) -> list[int]:
        query, targets = residues[job[0]], database.extract(job[1].tolist())
        hits = aligner.align(query, targets, algorithm="sw", overflow="simple")
        return [hit.score for hit in hits]

    cell_counts = [float(lengths[query] * lengths[targets].sum()) for query, targets in jobs]
    with (
        show_progress_bar("Aligning proteins", sum(cell_counts)) as advance,
        start_parallel_map(align_query, jobs, thread_count) as results,
    ):
        for (query, targets), cell_count, job_scores in zip(
            jobs, cell_counts, results, strict=True
        ):
            scores[query, targets] = scores[targets, query] = job_scores
            advance(cell_count)
    return scores
