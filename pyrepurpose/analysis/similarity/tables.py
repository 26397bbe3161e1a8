"""Read the feature profiles of each similarity source, and write its similarities."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pyrepurpose.analysis.similarity.cache import get_fingerprints
from pyrepurpose.core.errors import InsufficientDataError, UserError
from pyrepurpose.core.typing import FloatArray
from pyrepurpose.warehouse.similarities import MAX_LABELS, write_similarities
from pyrepurpose.warehouse.sql import Connection, execute, fetch_rows, fetch_scalar, run_script

logger = logging.getLogger(__name__)

MAX_PROTEIN_COUNT = 21_000  # the size of the human proteome
_DECIMALS = 6


@dataclass(frozen=True)
class FeatureProfiles:
    """The features, such as side effects or protein sequences, of drugs or of diseases."""

    keys: list[str]  # sorted
    features: list[str]  # sorted
    matrix: csr_array  # (keys, features)


def read_profiles(connection: Connection, query: str) -> FeatureProfiles:
    """Pivot the rows of `query`, which selects a drug or disease, a feature and a count."""
    key_column, feature_column, counts = execute(connection, query).fetchnumpy().values()
    row_index, keys = pd.factorize(key_column, sort=True)
    column_index, features = pd.factorize(feature_column, sort=True)
    _validate_key_count(len(keys))
    coordinates = (row_index.astype(np.int32), column_index.astype(np.int32))
    matrix = csr_array((np.asarray(counts, float), coordinates))
    return FeatureProfiles(list(keys), list(features), matrix)


def read_protein_profiles(connection: Connection, source: str, query: str) -> FeatureProfiles:
    """As `read_profiles`, where the features are the protein sequences of `source`."""
    profiles = read_profiles(connection, query)
    if len(profiles.features) > MAX_PROTEIN_COUNT:
        raise UserError(
            f"The {source} similarity has {len(profiles.features):,} proteins to align, over the "
            f"limit of {MAX_PROTEIN_COUNT:,}. Lower the setting genes_per_disease, or load fewer."
        )
    return profiles


def read_fingerprint_profiles(connection: Connection) -> tuple[list[str], csr_array]:
    """Return the sorted drugs that have a fingerprint, and their bits in shape (drugs, bits)."""
    structures = dict(fetch_rows(connection, "FROM model.compared_structure ORDER BY ALL"))
    _validate_key_count(len(structures))
    fingerprints = get_fingerprints(connection, structures.values())
    bits_by_drug = {
        drug: bits for drug, structure in structures.items() if (bits := fingerprints[structure])
    }
    if failed_drugs := [drug for drug in structures if drug not in bits_by_drug]:
        logger.warning(
            f"No fingerprint for {len(failed_drugs):,} of the structures: "
            f"{', '.join(failed_drugs[:5])}."
        )
    if not bits_by_drug:
        raise InsufficientDataError("no structure gives a fingerprint")
    digits = np.frombuffer("".join(bits_by_drug.values()).encode(), np.uint8)
    return list(bits_by_drug), csr_array(digits.reshape(len(bits_by_drug), -1) == ord("1"))


def read_term_probabilities(connection: Connection, terms: list[str]) -> tuple[FloatArray, int]:
    """Return the fraction of the ontology that each of `terms` subsumes, and its term count."""
    descendant_counts = dict(run_script(connection, "similarity/descendant_counts").fetchall())
    query = "SELECT count(DISTINCT term) FROM knowledge.ontology_ancestor"
    term_count = fetch_scalar(connection, query)
    return np.array([descendant_counts[term] for term in terms]) / term_count, term_count


def write_source(connection: Connection, source: str, keys: list[str], matrix: FloatArray) -> None:
    """Fill `knowledge.<source>_similarity` from `matrix`, of shape (keys, keys)."""
    table = f"knowledge.{source}_similarity"
    write_similarities(connection, table, keys, matrix.round(_DECIMALS).clip(0, 1))


def _validate_key_count(key_count: int) -> None:
    if key_count > MAX_LABELS:
        raise UserError(
            f"A source covers {key_count:,} drugs or diseases, over the limit of {MAX_LABELS:,}. "
            "Run `refresh --set knowledge_scope=established`, or load fewer."
        )
