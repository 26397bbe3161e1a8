"""The stage that pools the loaded effects into one per drug and test."""

from pyrepurpose.warehouse.stage import Stage, StageContext


def _pool_effects(context: StageContext) -> None:
    from pyrepurpose.analysis.pooling.signs import pool_site_effects
    from pyrepurpose.analysis.pooling.tables import read_site_effects, write_pooled_effects

    effects = pool_site_effects(
        read_site_effects(context.connection),
        false_discovery_rate=context.settings.false_discovery_rate,
        paper_p_value=context.settings.paper_p_value,
        equivalence_margin_sd=context.settings.equivalence_margin_sd,
    )
    write_pooled_effects(context.connection, effects)


STAGES = [
    Stage(
        "pooled effects",
        run=_pool_effects,
        reads=("model.site_effect",),
        writes=("results.pooled_effect", "model.loaded_paper_effect"),
        requires={"knowledge.reported_effect": "no effects from elsewhere are loaded"},
        settings=("equivalence_margin_sd", "false_discovery_rate", "paper_p_value"),
    ),
]
