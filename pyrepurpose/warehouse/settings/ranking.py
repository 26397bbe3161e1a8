"""Settings of DDR and its evaluation."""

from dataclasses import dataclass

from pyrepurpose.warehouse.settings.definition import define_setting


@dataclass(frozen=True)
class RankingSettings:
    """Each description is also stored in `meta.setting`."""

    ddr_groups: int = define_setting(
        200,
        "DDR's drug groups and disease groups; never more than half of the drugs or diseases.",
        value_range=(1, 2_000),
    )
    ddr_similarity_weight: float = define_setting(
        0.15,
        "DDR's lambda 1 and 2: the weight of the similarity loss relative to the indication loss.",
        value_range=(0, 1_000_000),
    )
    ddr_weight_penalty: float = define_setting(
        8.0,
        "DDR's delta 1 and 2, in units of the mean error. Higher makes the source weights more "
        "uniform.",
        value_range=(0, 1_000_000),
    )
    ddr_ridge: float = define_setting(
        6.0,
        "The ridge penalty on the links between DDR's groups. 0 is the paper's objective.",
        value_range=(0, 1_000_000),
    )
    ddr_iterations: int = define_setting(
        14,
        "DDR's iterations of block coordinate descent. Running to convergence overfits.",
        value_range=(0, 10_000),
    )
    cv_folds: int = define_setting(
        10, "Folds of the cross-validation in `evaluate`.", value_range=(2, 100)
    )
    cv_repeats: int = define_setting(
        1,
        "Times that `evaluate` repeats the cross-validation on new folds. The DDR paper has 50.",
        value_range=(1, 1_000),
    )
    cv_max_size: int = define_setting(
        1000,
        "Cross-validation samples this many drugs, and diseases, when more have an indication.",
        value_range=(10, 100_000),
    )
    leave_out_diseases: str = define_setting(
        "",
        "The diseases of DDR's leave-disease-out experiment, separated by ; or the word all. "
        "Empty: the five with most drugs.",
    )
