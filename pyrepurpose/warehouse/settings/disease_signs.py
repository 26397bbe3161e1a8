"""Settings of disease signs."""

from dataclasses import dataclass

from pyrepurpose.warehouse.settings.definition import define_setting


@dataclass(frozen=True)
class DiseaseSignSettings:
    """Each description is also stored in `meta.setting`."""

    paper_min_cases: int = define_setting(
        1000,
        "The minimum number of cases of a disease for signs by the published method.",
        value_range=(0, 1_000_000_000),
    )
    sign_min_cases: int = define_setting(
        50,
        "The minimum number of cases, and of controls, with a result for a default disease sign.",
        value_range=(10, 1_000_000_000),
    )
