"""Cache fingerprints by structure and alignment scores by sequence, in the warehouse."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from pyrepurpose.analysis.similarity.alignment import (
    MISSING_SCORE,
    align_missing_pairs,
    hash_sequence,
)
from pyrepurpose.analysis.similarity.fingerprints import compute_fingerprints, get_generator_version
from pyrepurpose.core.typing import IntArray
from pyrepurpose.warehouse.sql import Connection, execute, fetch_rows, run_script
from pyrepurpose.warehouse.tables import insert_columns, insert_rows

logger = logging.getLogger(__name__)


def get_fingerprints(connection: Connection, structures: Iterable[str]) -> dict[str, str | None]:
    """Return all cached fingerprints by structure, after adding the uncached `structures`."""
    version = get_generator_version()
    statement = "DELETE FROM knowledge.fingerprint WHERE made_with <> $version"
    execute(connection, statement, version=version)
    fingerprints = dict(fetch_rows(connection, "SELECT structure, bits FROM knowledge.fingerprint"))
    if uncached := sorted(set(structures) - fingerprints.keys()):
        fingerprints |= compute_fingerprints(uncached)
        rows = ((structure, fingerprints[structure], version) for structure in uncached)
        insert_rows(connection, "knowledge.fingerprint", rows)
    return fingerprints


def get_alignment_scores(
    connection: Connection, sequences: Sequence[str], thread_count: int
) -> IntArray:
    """Return the scores among the distinct `sequences`, in shape (sequences, sequences).

    Uncached pairs are aligned on `thread_count` threads and added to the cache.
    """
    sequence_ids = _register_sequences(connection, sequences)
    sequence_count = len(sequence_ids)
    row_index, column_index, stored_scores = (
        run_script(connection, "similarity/cached_alignments", sequence_ids=sequence_ids.tolist())
        .fetchnumpy()
        .values()
    )
    cached_scores = np.full((sequence_count, sequence_count), MISSING_SCORE, dtype=np.int32)
    cached_scores[row_index, column_index] = cached_scores[column_index, row_index] = stored_scores
    new_rows, new_columns = np.nonzero(np.triu(cached_scores == MISSING_SCORE))
    logger.info(
        f"Aligning {len(new_rows):,} pairs of proteins; {len(stored_scores):,} are in the cache."
    )
    scores = align_missing_pairs(sequences, cached_scores, thread_count)
    columns = {
        "a_id": sequence_ids[new_rows],
        "b_id": sequence_ids[new_columns],
        "score": scores[new_rows, new_columns],
    }
    insert_columns(connection, "knowledge.alignment", columns)
    return scores


def _register_sequences(connection: Connection, sequences: Sequence[str]) -> IntArray:
    """Return the id of each sequence in `knowledge.aligned_sequence`, inserting new ones."""
    digests = [hash_sequence(sequence) for sequence in sequences]
    query = "SELECT sha256, sequence_id FROM knowledge.aligned_sequence"
    id_by_digest = dict(fetch_rows(connection, query))
    new_digests = [digest for digest in digests if digest not in id_by_digest]
    new_rows = list(enumerate(new_digests, max(id_by_digest.values(), default=-1) + 1))
    insert_rows(connection, "knowledge.aligned_sequence", new_rows)
    id_by_digest |= {digest: sequence_id for sequence_id, digest in new_rows}
    return np.array([id_by_digest[digest] for digest in digests], dtype=np.int32)
