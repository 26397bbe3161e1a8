"""The stages of `evaluate`. Each limits BLAS to one thread, which fixes its summation order."""

from pyrepurpose.analysis.ddr.stage import (
    DDR_SETTINGS,
    NO_INDICATIONS,
    NO_SIMILARITIES,
    build_ddr_options,
)
from pyrepurpose.analysis.ranking.stage import DATASET_RELATIONS, NO_RANKING
from pyrepurpose.core.errors import InsufficientDataError
from pyrepurpose.core.progress import show_progress_bar
from pyrepurpose.warehouse.sql import run_script
from pyrepurpose.warehouse.stage import Stage, StageContext


def run_cross_validation(context: StageContext) -> None:
    """Cross-validate every method on the training indications."""
    from threadpoolctl import threadpool_limits

    from pyrepurpose.analysis.evaluation import tables
    from pyrepurpose.analysis.evaluation.cross_validation import cross_validate
    from pyrepurpose.analysis.evaluation.splits import HELD_OUT_DRUGS
    from pyrepurpose.analysis.ranking.tables import read_dataset

    connection, settings = context.connection, context.settings
    axes = tables.sample_axes(connection, settings.cv_max_size, settings.seed)
    with threadpool_limits(1):
        results = cross_validate(
            read_dataset(connection, axes),
            tables.read_prescription_baseline(connection, axes),
            build_ddr_options(settings),
            fold_count=settings.cv_folds,
            repeat_count=settings.cv_repeats,
            thread_count=context.limits.thread_count,
        )
    if not results:
        raise InsufficientDataError("there are too few indications to hold some out")
    for experiment, split_results in results.items():
        tables.write_cross_validation(connection, experiment, split_results, settings.cv_folds)
    tables.write_weight_spread(connection, results.get(HELD_OUT_DRUGS, []))


def run_leave_disease_out(context: StageContext) -> None:
    """Refit DDR without each disease of the setting `leave_out_diseases`, and store its list."""
    from threadpoolctl import threadpool_limits

    from pyrepurpose.analysis.ddr.tables import read_sources
    from pyrepurpose.analysis.evaluation import tables
    from pyrepurpose.analysis.evaluation.leave_disease_out import rank_held_out_disease
    from pyrepurpose.warehouse.matrices import ENTITIES, Axes, read_indicator_matrix

    connection, options = context.connection, build_ddr_options(context.settings)
    axes = Axes.from_pair_table(connection, "results.known_indication")
    indication_matrix = read_indicator_matrix(connection, axes)
    with threadpool_limits(1):
        drug_sources, disease_sources = (
            read_sources(connection, axes, entity, context.limits.thread_count).sources
            for entity in ENTITIES
        )
        if not disease_sources:
            raise InsufficientDataError("no similarity links the diseases that have indications")
        disease_indices = tables.resolve_held_out_diseases(
            connection, context.settings.leave_out_diseases, axes, indication_matrix
        )
        with show_progress_bar("Leaving diseases out", len(disease_indices)) as advance:
            for index in disease_indices:
                drugs = rank_held_out_disease(
                    indication_matrix, index, drug_sources, disease_sources, options
                )
                tables.write_held_out_disease(connection, axes, index, drugs)
                advance(1)


def run_evaluation(context: StageContext) -> None:
    """Evaluate the stored scores, and the ranking's ablations, against each reference set."""
    import numpy as np
    from threadpoolctl import threadpool_limits

    from pyrepurpose.analysis.evaluation import tables
    from pyrepurpose.analysis.evaluation.ablation import iter_ablated_scores
    from pyrepurpose.analysis.ranking.model import RankingOptions
    from pyrepurpose.analysis.ranking.tables import read_dataset
    from pyrepurpose.warehouse.matrices import Axes, read_indicator_matrix

    connection = context.connection
    run_script(connection, "evaluation/copy_cross_validation")
    axes = Axes.from_pair_table(connection, "results.candidate")
    indication_matrix = read_indicator_matrix(connection, axes)
    tasks = tables.read_reference_tasks(connection, axes, indication_matrix)
    candidate_metrics = []
    for method, scores in tables.iter_method_scores(connection, axes, indication_matrix):
        for task in tasks:
            if task.can_evaluate(method, indication_matrix):
                metrics = task.compute_metrics(scores)
                tables.write_reference_metrics(connection, axes, task, method, metrics)
                if method == "candidate":
                    candidate_metrics.append(metrics)
    if not indication_matrix.any() or not tasks:
        return

    is_requested = np.zeros(axes.shape, bool)
    is_requested[:, [index for task in tasks for index in task.disease_indices]] = True
    options = RankingOptions(context.settings.seed, context.limits.thread_count)
    with threadpool_limits(1):
        dataset = read_dataset(connection, axes)
        for evidence, scores in iter_ablated_scores(dataset, is_requested, options):
            method = f"candidate without {evidence}"
            for task, full_metrics in zip(tasks, candidate_metrics, strict=True):
                metrics = task.compute_metrics(scores)
                tables.write_reference_metrics(connection, axes, task, method, metrics)
                tables.write_evidence_value(connection, task, evidence, full_metrics - metrics)


STAGES = [
    Stage(
        "cross-validation",
        run=run_cross_validation,
        reads=(*DATASET_RELATIONS, "results.drug_use"),
        writes=("model.cross_validation", "results.roc_point", "results.source_weight_spread"),
        requires={"results.known_indication": NO_INDICATIONS},
        settings=(*DDR_SETTINGS, "cv_folds", "cv_repeats", "cv_max_size"),
        command="evaluate",
    ),
    Stage(
        "leave-disease-out",
        run=run_leave_disease_out,
        reads=("model.training_indication",),
        writes=("results.leave_disease_out",),
        requires={
            "results.known_indication": NO_INDICATIONS,
            "knowledge.similarity": NO_SIMILARITIES,
        },
        settings=(*DDR_SETTINGS, "leave_out_diseases"),
        command="evaluate",
    ),
    Stage(
        "evaluation",
        run=run_evaluation,
        reads=(
            *DATASET_RELATIONS,
            "model.cross_validation",
            "results.ddr_score",
            "results.drug_use",
            "paper.score",
        ),
        writes=("results.evaluation", "results.evidence_value"),
        requires={
            "results.candidate": NO_RANKING,
            "model.reference_pair": "there are no indications to evaluate the lists against; run "
            "`load knowledge` or `load indications --evaluation-only`",
        },
        settings=("seed",),
        command="evaluate",
    ),
]
