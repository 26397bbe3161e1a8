"""Settings of exposure, drug effects and their calibration."""

from dataclasses import dataclass

from pyrepurpose.warehouse.settings.definition import define_setting
from pyrepurpose.warehouse.settings.diagnostics import DiagnosticThresholds


@dataclass(frozen=True)
class DrugEffectSettings(DiagnosticThresholds):
    """Each description is also stored in `meta.setting`."""

    era_gap_days: float | str = define_setting(
        "auto",
        "Prescriptions of one drug at most this far apart form one era. With auto, the gap "
        "follows their length, from 1 to 30 days.",
        value_range=(0, 3_650),
    )
    default_supply_days: float = define_setting(
        30.0,
        "The length of a prescription that has neither an end date nor days supplied.",
        value_range=(0, 3_650),
    )
    min_patients_per_drug: int = define_setting(
        30,
        "A drug needs this many patients to get a sign. The first paper used 1000.",
        value_range=(2, 1_000_000_000),
    )
    lasso_folds: int = define_setting(
        5,
        "Folds of patients over which the lasso's penalty is cross-validated.",
        value_range=(2, 20),
    )
    pre_start_days: float = define_setting(
        60.0,
        "Results this close before a drug is started are not counted as the patient's baseline.",
        value_range=(1, 730),
    )
    lag_days: float = define_setting(
        0.0,
        "Results this soon after a drug is started count as neither exposed nor baseline.",
        value_range=(0, 730),
    )
    lag_tests: str = define_setting(
        "all", "The tests that lag_days applies to, separated by commas, or all."
    )
    min_effect_sd: float = define_setting(
        0.05,
        "A drug effect below this many within-patient standard deviations gets no sign.",
        value_range=(0, 10),
    )
    adjacent_differences: str = define_setting(
        "off",
        "Also fit changes between consecutive results, into results.drug_effect_sensitivity.",
        choices=("off", "on"),
    )
    adjacent_max_days: float = define_setting(
        730.0,
        "Consecutive results further apart than this are left out of the adjacent differences.",
        value_range=(0.01, 36_500),
    )
    min_negative_controls: int = define_setting(
        10,
        "P-values are calibrated when this many negative controls have an estimate.",
        value_range=(5, 1_000_000),
    )
