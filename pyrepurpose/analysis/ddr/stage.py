"""The stages that store the training indications and fit DDR."""

from typing import TYPE_CHECKING

from pyrepurpose.warehouse.settings import Settings
from pyrepurpose.warehouse.stage import Stage, StageContext

if TYPE_CHECKING:
    from pyrepurpose.analysis.ddr.solver import DdrOptions

NO_INDICATIONS = (
    "there are no indications to learn from; run `load knowledge` or `load indications`"
)
NO_SIMILARITIES = "there are no similarities; run `load knowledge` or `load similarity`"

# The field of `DdrOptions` that each setting determines.
_OPTION_BY_SETTING = {
    "seed": "seed",
    "ddr_groups": "group_count",
    "ddr_similarity_weight": "similarity_weight",
    "ddr_weight_penalty": "weight_penalty",
    "ddr_ridge": "ridge",
    "ddr_iterations": "iteration_count",
}
DDR_SETTINGS = tuple(_OPTION_BY_SETTING)


def build_ddr_options(settings: Settings) -> DdrOptions:
    """Return the options that the values of `DDR_SETTINGS` in `settings` specify."""
    from pyrepurpose.analysis.ddr.solver import DdrOptions

    return DdrOptions(
        **{option: getattr(settings, key) for key, option in _OPTION_BY_SETTING.items()}
    )


def run_ddr(context: StageContext) -> None:
    """Fit DDR to the training indications and store its scores, groups and source weights."""
    from threadpoolctl import threadpool_limits

    from pyrepurpose.analysis.ddr import tables
    from pyrepurpose.analysis.ddr.solver import fit_ddr
    from pyrepurpose.warehouse.matrices import ENTITIES, Axes, read_indicator_matrix

    connection, options = context.connection, build_ddr_options(context.settings)
    with threadpool_limits(1):  # BLAS summation order must not depend on the thread count
        axes = Axes.from_entity_view(connection, "model.ddr_entity")
        indication_matrix = read_indicator_matrix(connection, axes)
        drugs, diseases = (
            tables.read_sources(connection, axes, entity, context.limits.thread_count)
            for entity in ENTITIES
        )
        fit = fit_ddr(indication_matrix, drugs.sources, diseases.sources, options)
        tables.write_fit(connection, axes, fit)
        tables.write_source_weights(connection, drugs, fit.drug_weights, indication_matrix)
        tables.write_source_weights(connection, diseases, fit.disease_weights, indication_matrix.T)


STAGES = [
    Stage(
        "known indications",
        materializes={"results.known_indication": "model.training_indication"},
        requires={"model.training_indication": NO_INDICATIONS},
    ),
    Stage(
        "ddr",
        run=run_ddr,
        reads=("model.ddr_entity",),
        writes=(
            "results.ddr_score",
            "results.source_weight",
            "results.drug_group",
            "results.disease_group",
        ),
        requires={
            "model.training_indication": NO_INDICATIONS,
            "knowledge.similarity": NO_SIMILARITIES,
        },
        settings=DDR_SETTINGS,
    ),
]
