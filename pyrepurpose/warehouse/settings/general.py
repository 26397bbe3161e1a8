"""Settings that several stages share, and those of the laboratory score."""

from dataclasses import dataclass

from pyrepurpose.warehouse.settings.definition import define_setting


@dataclass(frozen=True)
class GeneralSettings:
    """Each description is also stored in `meta.setting`."""

    seed: int = define_setting(
        0,
        "Fixes every random choice: folds, starting points and resamples.",
        value_range=(0, 2_147_483_647),
    )
    paper_p_value: float = define_setting(
        0.05, "The published method gives a sign when p is below this.", value_range=(0, 1)
    )
    false_discovery_rate: float = define_setting(
        0.05, "The default methods give a sign when q is below this.", value_range=(0, 1)
    )
    max_effect_sd: float = define_setting(
        5.0,
        "A loaded effect of more standard deviations of its test than this gets no sign.",
        value_range=(0.1, 1_000_000_000.0),
    )
    lab_score_discount: float = define_setting(
        0.25,
        "The laboratory score's weight for a test that no treatment aims at, and for a shift that"
        " most diseases share.",
        value_range=(0.01, 1.0),
    )
    equivalence_margin_sd: float = define_setting(
        0.1,
        "A sign of 0 is ok when its 95% interval lies within this many standard deviations of 0, "
        "and otherwise inconclusive.",
        value_range=(0, 10),
    )
