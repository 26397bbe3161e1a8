"""Similarity and indication files with planted groups of drugs and diseases."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray

# By source, the fraction of a profile's variance that its group explains.
DRUG_SOURCES = {"chemical": 0.3, "target": 0.45, "side_effect": 0.6}
DISEASE_SOURCES = {"phenotype": 0.6, "ontology": 0.45, "gene": 0.3}
_PROFILE_LENGTH = 32
_GROUP_SIZE = 12


@dataclass(frozen=True)
class SimulatedKnowledge:
    """The paths of the written files, and the truth behind them."""

    drug_similarities: dict[str, Path]  # by source
    disease_similarities: dict[str, Path]
    indications: Path
    drug_groups: IntArray
    disease_groups: IntArray
    treats: BoolArray  # (drugs, diseases): the planted truth
    listed: BoolArray  # the pairs in the indication file


def write_knowledge(
    directory: Path,
    drugs: Sequence[str],
    diseases: Sequence[str],
    *,
    drug_groups: Sequence[int] | None = None,
    disease_groups: Sequence[int] | None = None,
    listed_fraction: float = 0.5,
    source_count: int = 3,
    seed: int = 0,
) -> SimulatedKnowledge:
    """Write similarity matrices and indications to `directory`.

    A drug treats the diseases that have its group number. `drug_groups` and `disease_groups`
    give these numbers, from 0, and are random by default. `listed_fraction` of the true pairs
    are written as indications. Each side gets `source_count` similarity matrices.
    """
    directory.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    group_counts = [
        max(groups) + 1 for groups in (drug_groups, disease_groups) if groups is not None
    ]
    group_count = max(group_counts, default=max(2, min(len(drugs), len(diseases)) // _GROUP_SIZE))
    drug_labels, disease_labels = (
        rng.permutation(len(names)) % group_count if groups is None else np.asarray(groups)
        for names, groups in ((drugs, drug_groups), (diseases, disease_groups))
    )
    files = []
    for entity, names, groups, sources in (
        ("drug", drugs, drug_labels, DRUG_SOURCES),
        ("disease", diseases, disease_labels, DISEASE_SOURCES),
    ):
        paths = {name: directory / f"{entity}_{name}.csv" for name in list(sources)[:source_count]}
        for name, path in paths.items():
            matrix = _sample_similarity(groups, sources[name], rng)
            columns = [pa.array(names), *matrix]
            csv.write_csv(pa.table(columns, names=["", *names]), path)
        files.append(paths)
    treats = drug_labels[:, None] == disease_labels
    listed = treats & (rng.random(treats.shape) < listed_fraction)
    i, j = np.nonzero(listed)
    pairs = pa.table({"drug": pa.array(drugs).take(i), "disease": pa.array(diseases).take(j)})
    csv.write_csv(pairs, indications := directory / "indications.csv")
    return SimulatedKnowledge(
        files[0], files[1], indications, drug_labels, disease_labels, treats, listed
    )


def _sample_similarity(groups: IntArray, signal: float, rng: np.random.Generator) -> FloatArray:
    centroids = rng.standard_normal((groups.max() + 1, _PROFILE_LENGTH))
    noise = rng.standard_normal((len(groups), _PROFILE_LENGTH))
    profiles = np.sqrt(signal) * centroids[groups] + np.sqrt(1 - signal) * noise
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
    return np.round(((1 + profiles @ profiles.T) / 2) ** 2, 4)
