"""Thresholds of the drug effects' diagnostics, and of the after-stopping baseline."""

from dataclasses import dataclass

from pyrepurpose.warehouse.settings.definition import define_setting

_Z_RANGE = (0, 1_000)
_RATIO_RANGE = (1, 1_000_000)


@dataclass(frozen=True)
class DiagnosticThresholds:
    """The thresholds of one diagnostic share a prefix. Each attribute is a setting."""

    separable_max_inflation: float = define_setting(
        20.0,
        "An effect is inseparable when its variance inflation factor exceeds this.",
        value_range=(1, 100_000),  # from 1,000,000 the effect is not identified
    )
    separable_small_sample_inflation: float = define_setting(
        5.0,
        "The limit of the variance inflation factor below separable_small_sample_patients.",
        value_range=(1, 100_000),
    )
    separable_small_sample_patients: float = define_setting(
        5.0,
        "With fewer effective patients than this, separable_small_sample_inflation applies.",
        value_range=(0, 1_000_000),
    )
    # Strict, because each pair is tested in several look-back periods.
    pre_start_z: float = define_setting(
        3.3,
        "An effect is present before the start only if a look-back period's z-score exceeds this.",
        value_range=_Z_RANGE,
    )
    pre_start_effect_fraction: float = define_setting(
        0.25,
        "An effect is present before the start only if a look-back period has over this fraction "
        "of it.",
        value_range=(0, 10),
    )
    pre_start_max_error_sd: float = define_setting(
        2.0,
        "The look-back periods are evaluated if one has a standard error below this many "
        "within-patient standard deviations.",
        value_range=(0, 100),
    )
    lasting_effect_fraction: float = define_setting(
        0.5,
        "An effect lasts if this fraction of it remains after 90 days on the drug.",
        value_range=(0, 1),
    )
    lasting_z: float = define_setting(
        1.645,
        "An effect passes as lasting only if the z-score of its level after 90 days exceeds this.",
        value_range=_Z_RANGE,
    )
    lasting_max_error_ratio: float = define_setting(
        2.5,
        "An effect fails to last only if the standard error of its level after 90 days is below "
        "this multiple of its own.",
        value_range=(0, 1_000),
    )
    # The priors favor an illness: in simulations, illnesses and true effects are about equally
    # frequent at odds of 3.
    onset_illness_odds: float = define_setting(
        3.0,
        "An effect is not seen to begin with the drug when the odds of an illness reach this.",
        value_range=(0, 1e50),
    )
    onset_likelihood_ratio: float = define_setting(
        0.5,
        "Unless an effect lasts, some look-back period's likelihood ratio, of the effect against "
        "none, must be below this.",
        value_range=(0.000_001, 1_000_000),
    )
    companion_p_value: float = define_setting(
        0.01,
        "A drug that fails a timing diagnostic can bias co-prescribed drugs when its p is below "
        "this.",
        value_range=(0, 1),
    )
    companion_effect_ratio: float = define_setting(
        2.0,
        "An effect must be this many times the possible bias from a co-prescribed, confounded "
        "drug.",
        value_range=_RATIO_RANGE,
    )
    companion_interval_effect_ratio: float = define_setting(
        3.0,
        "An effect must be this many times that bias if the bias lies in its 95% interval.",
        value_range=_RATIO_RANGE,
    )
    baseline_pre_start_z: float = define_setting(
        4.0,
        "The after-stopping baseline needs a pre-start level whose absolute z-score exceeds this.",
        value_range=_Z_RANGE,
    )
    baseline_selection_z: float = define_setting(
        2.0,
        "The after-stopping baseline needs earlier results that deviate in the opposite direction "
        "by this z-score.",
        value_range=_Z_RANGE,
    )
    baseline_max_added_variance: float = define_setting(
        3.0,
        "The after-stopping baseline may add less than this multiple of the effect's variance.",
        value_range=(0, 1_000_000),
    )
