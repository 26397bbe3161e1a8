"""The stages that rank every pair and bicluster the score matrices."""

from typing import TYPE_CHECKING

from pyrepurpose.core.errors import InsufficientDataError
from pyrepurpose.warehouse.sql import has_rows
from pyrepurpose.warehouse.stage import Stage, StageContext

if TYPE_CHECKING:
    from pyrepurpose.analysis.ranking.candidates import CandidateScores
    from pyrepurpose.warehouse.matrices import Axes

# The relations that `tables.read_dataset` reads.
DATASET_RELATIONS = (
    "model.training_indication",
    "knowledge.similarity",
    "results.lab_score",
    "model.lab_profile",
)
NO_RANKING = "there is no ranking"


def run_ranking(context: StageContext) -> None:
    """Rank every pair: by the learned model, or without indications by the laboratory score."""
    from pyrepurpose.analysis.ranking import tables
    from pyrepurpose.analysis.ranking.candidates import CandidateScores
    from pyrepurpose.warehouse.matrices import Axes

    connection = context.connection
    if has_rows(connection, "results.known_indication"):
        axes = Axes.from_entity_view(connection, "model.ranked_entity")
        candidates = _train_ranking(context, axes)
    elif has_rows(connection, "results.lab_score"):
        axes = Axes.from_pair_table(connection, "results.lab_score")
        score, standard_error = tables.read_lab_estimates(connection, axes)
        candidates = CandidateScores.from_lab_score(score, standard_error, context.settings.seed)
    else:
        raise InsufficientDataError(
            "there are neither indications to learn from nor laboratory scores; run "
            "`load knowledge` or `load indications`, or `load nhanes` and `load ehr`"
        )
    tables.write_candidates(connection, axes, candidates)
    tables.write_moves(connection)


def _train_ranking(context: StageContext, axes: Axes) -> CandidateScores:
    """Write the supporting neighbors, and return the learned scores."""
    from threadpoolctl import threadpool_limits

    from pyrepurpose.analysis.ranking import tables
    from pyrepurpose.analysis.ranking.candidates import CandidateScores
    from pyrepurpose.analysis.ranking.model import RankingOptions, rank_pairs

    options = RankingOptions(context.settings.seed, context.limits.thread_count)
    with threadpool_limits(1):  # BLAS summation order must not depend on the thread count
        dataset = tables.read_dataset(context.connection, axes)
        tables.write_neighbors(context.connection, axes, dataset)
        indication_matrix = dataset.indication_matrix
        inputs = dataset.prepare_inputs(options.seed, options.thread_count)
        del dataset  # the unnormalized similarities are a large fraction of the memory
        ranking = rank_pairs(indication_matrix, inputs, options)
    return CandidateScores.from_ranking(ranking, indication_matrix)


def run_score_clusters(context: StageContext) -> None:
    """Bicluster the score matrix of each method that has one."""
    from threadpoolctl import threadpool_limits

    from pyrepurpose.analysis.ranking import tables
    from pyrepurpose.analysis.ranking.clusters import compute_biclusters
    from pyrepurpose.warehouse.matrices import Axes, read_pairs

    connection = context.connection
    with threadpool_limits(1):
        for method, table in tables.SCORE_TABLES.items():
            if has_rows(connection, table):
                axes = Axes.from_pair_table(connection, table)
                scores = read_pairs(connection, axes, table, fill_value=0)
                clusterings = compute_biclusters(scores, context.settings.seed)
                tables.write_clusters(connection, method, axes, scores, clusterings)


STAGES = [
    Stage(
        "ranking",
        run=run_ranking,
        reads=(
            *DATASET_RELATIONS,
            "model.ranked_entity",
            "results.known_indication",
            "results.ddr_score",
            "knowledge.adverse_disease",
        ),
        writes=("results.candidate", "results.neighbour", "results.candidate_move"),
        settings=("seed",),
    ),
    Stage(
        "score clusters",
        run=run_score_clusters,
        reads=("results.lab_score", "paper.score"),
        writes=("results.score_cluster", "results.score_block"),
        requires={"results.candidate": NO_RANKING},
        settings=("seed",),
    ),
]
