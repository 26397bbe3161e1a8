"""Read DDR's similarity sources, and write its scores, groups and source weights."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pyrepurpose.analysis.ddr.matrix_operations import EPSILON
from pyrepurpose.analysis.ddr.solver import DdrFit
from pyrepurpose.analysis.ddr.source_selection import compute_held_out_auc
from pyrepurpose.analysis.ddr.sources import SimilaritySource, prepare_sources
from pyrepurpose.core.typing import FloatArray
from pyrepurpose.warehouse.matrices import Axes, Entity, write_pairs
from pyrepurpose.warehouse.similarities import read_similarities
from pyrepurpose.warehouse.sql import Connection
from pyrepurpose.warehouse.tables import insert_columns, insert_rows

logger = logging.getLogger(__name__)

_GROUPS_PER_ENTITY = 3
_SCORE_DECIMALS = 9
_MEMBERSHIP_DECIMALS = 4


@dataclass(frozen=True)
class StoredSources:
    """The similarity sources of one entity type.

    Attributes:
        entity: "drug" or "disease".
        names: The names of all stored sources.
        sources: The normalized sources, without those that are constant.
    """

    entity: Entity
    names: list[str]
    sources: tuple[SimilaritySource, ...]


def read_sources(
    connection: Connection, axes: Axes, entity: Entity, thread_count: int
) -> StoredSources:
    """Read and normalize the similarities of the `entity` keys of `axes`."""
    similarities = read_similarities(connection, axes, entity)
    return StoredSources(entity, list(similarities), prepare_sources(similarities, thread_count))


def write_fit(connection: Connection, axes: Axes, fit: DdrFit) -> None:
    """Write `results.ddr_score`, `results.drug_group` and `results.disease_group`."""
    write_pairs(
        connection,
        "results.ddr_score",
        axes,
        {"score": fit.compute_scores()},
        decimals={"score": _SCORE_DECIMALS},
    )
    _write_groups(connection, "drug", axes.drugs, fit.drug_groups)
    _write_groups(connection, "disease", axes.diseases, fit.disease_groups)


def write_source_weights(
    connection: Connection,
    stored: StoredSources,
    weights: Mapping[str, float],
    indication_matrix: FloatArray,
) -> None:
    """Write one row of `results.source_weight` for each stored source.

    Args:
        connection: The warehouse.
        stored: The sources of one entity type.
        weights: The fitted weights of the selected sources, by name.
        indication_matrix: A 0/1 matrix with one row per entity of that type.
    """
    sources_by_name, rows = {source.name: source for source in stored.sources}, []
    for name in stored.names:
        source = sources_by_name.get(name)
        status = "used" if name in weights else "no signal" if source else "empty"
        auc = compute_held_out_auc(source, indication_matrix) if source else None
        covered_count = int(source.is_covered.sum()) if source else 0
        rows.append((stored.entity, name, weights.get(name, 0.0), auc, covered_count, status))
        if status != "used":
            logger.warning(f"DDR leaves out the {stored.entity} similarity '{name}': {status}.")
    insert_rows(connection, "results.source_weight", rows)


def _write_groups(
    connection: Connection, entity: Entity, keys: list[str], groups: FloatArray
) -> None:
    memberships = groups / (groups.sum(axis=1, keepdims=True) + EPSILON)
    top_groups = np.argsort(-memberships, axis=1, kind="stable")[:, :_GROUPS_PER_ENTITY]
    top_memberships = np.take_along_axis(memberships, top_groups, axis=1)
    top_memberships = top_memberships.astype(float).round(_MEMBERSHIP_DECIMALS)
    row_index, rank_index = np.nonzero(top_memberships)
    insert_columns(
        connection,
        f"results.{entity}_group",
        {
            entity: np.array(keys)[row_index],
            "group_id": top_groups[row_index, rank_index] + 1,
            "membership": top_memberships[row_index, rank_index],
            "rank": rank_index + 1,
        },
    )
