"""Read the ranking's inputs, and write its candidates, neighbors, moves and clusters."""

from typing import TYPE_CHECKING

import numpy as np

from pyrepurpose.analysis.ranking.candidates import (
    BASIS_LABELS,
    SCORE_DECIMALS,
    CandidateScores,
    find_labeled_neighbors,
)
from pyrepurpose.analysis.ranking.inputs import (
    LAB_PROFILE_SOURCE,
    RankingDataset,
    compute_profile_similarity,
)
from pyrepurpose.analysis.ranking.ranks import compute_ranks, flag_frequent_top_rows
from pyrepurpose.core.typing import FloatArray
from pyrepurpose.warehouse.matrices import (
    ENTITIES,
    Axes,
    Entity,
    read_indicator_matrix,
    read_matrices,
    read_pairs,
    write_pairs,
)
from pyrepurpose.warehouse.similarities import read_similarities
from pyrepurpose.warehouse.sql import (
    Connection,
    bind_parameters,
    fetch_column,
    has_rows,
    run_script,
)
from pyrepurpose.warehouse.tables import insert_columns

if TYPE_CHECKING:  # only the clustering stage should import scikit-learn
    from pyrepurpose.analysis.ranking.clusters import AxisClustering

# The table of each method's scores.
SCORE_TABLES = {
    "candidate": "results.candidate",
    "laboratory": "results.lab_score",
    "paper": "paper.score",
}
_CONTRIBUTION_DECIMALS = 3
_SIMILARITY_DECIMALS = 3
_MAX_TRACKED_RANK = 20  # a move is recorded if it starts or ends within this rank
_MAX_SAVED_RANK = 100  # the ranks that are saved for the next comparison
_STANDARD_ERROR_SQL = "(ci_high - ci_low) / 3.92"  # a 95% interval is 3.92 standard errors wide
_PROFILE_LABS_QUERY = "SELECT DISTINCT lab FROM model.lab_profile WHERE entity = $entity ORDER BY 1"
_PROFILE_QUERY = "SELECT name, lab, shift FROM model.lab_profile WHERE entity = $entity"


def read_dataset(connection: Connection, axes: Axes) -> RankingDataset:
    """Read the indications, similarities and laboratory scores of the keys in `axes`."""
    similarities = {entity: read_similarities(connection, axes, entity) for entity in ENTITIES}
    lab_score = None
    if has_rows(connection, "results.lab_score"):
        lab_score = read_pairs(connection, axes, "results.lab_score").astype(np.float32)
        for entity in ENTITIES:
            profiles = _read_lab_profiles(connection, axes, entity)
            similarities[entity][LAB_PROFILE_SOURCE] = compute_profile_similarity(profiles)
    indication_matrix = read_indicator_matrix(connection, axes)
    return RankingDataset(
        indication_matrix, similarities["drug"], similarities["disease"], lab_score
    )


def read_lab_estimates(connection: Connection, axes: Axes) -> tuple[FloatArray, FloatArray]:
    """Return the laboratory scores and their standard errors, in `axes.shape`; 0 if missing."""
    return (
        read_pairs(connection, axes, "results.lab_score", fill_value=0),
        read_pairs(connection, axes, "results.lab_score", _STANDARD_ERROR_SQL, fill_value=0),
    )


def write_candidates(connection: Connection, axes: Axes, candidates: CandidateScores) -> None:
    """Write `results.candidate`, with the ranks, the flags and the other methods' scores."""
    contributions = {
        name if name == "baseline" else f"from_{name}": values
        for name, values in candidates.contributions.items()
    }
    ranks = compute_ranks(candidates.score)
    is_side_effect = read_indicator_matrix(connection, axes, "knowledge.adverse_disease") > 0
    columns = {
        "score": candidates.score,
        "known": candidates.is_known,
        "rank": ranks,
        "rank_best": np.minimum(candidates.best_rank, ranks),
        "rank_worst": np.maximum(candidates.worst_rank, ranks),
        "basis": candidates.basis,
        "tops_most_lists": flag_frequent_top_rows(candidates.score)[:, None],
        "listed_side_effect": is_side_effect,
        "lab_score": read_pairs(connection, axes, "results.lab_score"),
        "ddr_score": read_pairs(connection, axes, "results.ddr_score"),
        **contributions,
    }
    decimals = dict.fromkeys(contributions, _CONTRIBUTION_DECIMALS) | {"score": SCORE_DECIMALS}
    write_pairs(
        connection,
        "results.candidate",
        axes,
        columns,
        labels={"basis": BASIS_LABELS},
        decimals=decimals if candidates.is_learned else None,
    )


def write_moves(connection: Connection) -> None:
    """Write `results.candidate_move`, and save the current ranking for the next comparison."""
    run_script(
        connection,
        "ranking/record_moves",
        max_tracked_rank=_MAX_TRACKED_RANK,
        max_saved_rank=_MAX_SAVED_RANK,
    )


def write_neighbors(connection: Connection, axes: Axes, dataset: RankingDataset) -> None:
    """Write `results.neighbour`: per source, the nearest entities that have an indication."""
    for entity, labels, similarities in (
        ("drug", dataset.indication_matrix, dataset.drug_similarities),
        ("disease", dataset.indication_matrix.T, dataset.disease_similarities),
    ):
        keys, training_rows = np.array(axes.get_keys(entity)), np.flatnonzero(labels.any(axis=1))
        for source, similarity in similarities.items():
            neighbors = find_labeled_neighbors(similarity, training_rows)
            insert_columns(
                connection,
                "results.neighbour",
                {
                    "entity": np.full(len(neighbors.rank), entity),
                    "name": keys[neighbors.entity_index],
                    "source": np.full(len(neighbors.rank), source),
                    "neighbour": keys[neighbors.neighbor_index],
                    "similarity": neighbors.similarity.astype(float).round(_SIMILARITY_DECIMALS),
                    "nearness": neighbors.rank,
                },
            )


def write_clusters(
    connection: Connection,
    method: str,
    axes: Axes,
    scores: FloatArray,
    clusterings: tuple[AxisClustering, AxisClustering],
) -> None:
    """Write `results.score_cluster` and the block means in `results.score_block`.

    Args:
        connection: The warehouse.
        method: A key of `SCORE_TABLES`.
        axes: The keys of `scores`.
        scores: Shape (drugs, diseases).
        clusterings: Those of the drugs and of the diseases.
    """
    for entity, clustering in zip(ENTITIES, clusterings, strict=True):
        keys = axes.get_keys(entity)
        insert_columns(
            connection,
            "results.score_cluster",
            {
                "method": [method] * len(keys),
                "entity": [entity] * len(keys),
                "name": keys,
                "cluster": clustering.labels + 1,
                "position": clustering.positions + 1,
            },
        )
    drug_members, disease_members = (
        clustering.build_indicator_matrix() for clustering in clusterings
    )
    block_sums = drug_members.T @ scores @ disease_members
    drug_cluster, disease_cluster = np.indices(block_sums.shape).reshape(2, -1)
    drug_counts = drug_members.sum(axis=0)[drug_cluster]
    disease_counts = disease_members.sum(axis=0)[disease_cluster]
    insert_columns(
        connection,
        "results.score_block",
        {
            "method": [method] * block_sums.size,
            "drug_cluster": drug_cluster + 1,
            "disease_cluster": disease_cluster + 1,
            "n_drugs": drug_counts,
            "n_diseases": disease_counts,
            "mean_score": block_sums.ravel() / (drug_counts * disease_counts),
        },
    )


def _read_lab_profiles(connection: Connection, axes: Axes, entity: Entity) -> FloatArray:
    """Return a float32 matrix of shape (entities, tests); 0 where there is no sign."""
    labs = fetch_column(connection, _PROFILE_LABS_QUERY, entity=entity)
    query = bind_parameters(_PROFILE_QUERY, entity=entity)
    return read_matrices(connection, query, axes.get_keys(entity), labs, 0, np.float32)[0]
