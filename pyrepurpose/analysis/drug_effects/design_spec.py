"""Choose the drugs, tests, lags and trend knots that every batch of patients shares."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from pyrepurpose.analysis.drug_effects.windows import EventWindows
from pyrepurpose.core.errors import InsufficientDataError, UserError
from pyrepurpose.core.typing import FloatArray
from pyrepurpose.warehouse.settings.drug_effects import DrugEffectSettings

MAX_DRUG_COUNT = 3000
DAYS_PER_YEAR = 365.25
_DAYS_PER_MONTH = DAYS_PER_YEAR / 12  # as in model.result_count
_TREND_SEGMENT_COUNT = 6
# Drugs up to this many times rarer than `min_patients_per_drug` get no sign, but are covariates.
# Otherwise their effects would be attributed to co-prescribed drugs.
_COVARIATE_RARITY_FACTOR = 3


@dataclass(frozen=True)
class CohortCounts:
    """The counts that determine the design. They are additive over disjoint sets of patients."""

    prescriptions: Counter[str] = field(default_factory=Counter)  # by drug
    patients: Counter[str] = field(default_factory=Counter)  # by drug
    tested_patients: Counter[str] = field(default_factory=Counter)  # by drug; with any result
    results: Counter[tuple[str, int]] = field(default_factory=Counter)  # by test and month


@dataclass(frozen=True)
class DesignSpec:
    """The columns of the design, and the tests to fit."""

    drugs: list[str]
    labs: list[str]
    lag_days: dict[str, float]  # by test: days from the start until a result counts as exposed
    knot_days: FloatArray  # (knots,) of the piecewise-linear time trend, in days since 1970
    windows: EventWindows


def build_design_spec(counts: CohortCounts, settings: DrugEffectSettings) -> DesignSpec:
    """Return the design for a cohort with `counts`.

    Raises:
        InsufficientDataError: No drug has `min_patients_per_drug` patients with results.
        UserError: More than `MAX_DRUG_COUNT` drugs have, or `lag_tests` names an absent test.
    """
    labs = sorted({lab for lab, _ in counts.results})
    return DesignSpec(
        drugs=_select_drugs(counts.tested_patients, settings.min_patients_per_drug),
        labs=labs,
        lag_days=_assign_lags(labs, settings),
        knot_days=_compute_knot_days(counts.results),
        windows=EventWindows.from_durations(settings.pre_start_days, settings.lag_days),
    )


def _select_drugs(patient_counts: Counter[str], min_patient_count: int) -> list[str]:
    if (max_count := max(patient_counts.values(), default=0)) < min_patient_count:
        raise InsufficientDataError(
            f"no drug has {min_patient_count} patients with laboratory results (the maximum is "
            f"{max_count}); load more records, or lower `--set min_patients_per_drug`"
        )
    ranked = sorted(patient_counts.items(), key=lambda item: (-item[1], item[0]))
    eligible_count = sum(count >= min_patient_count for _, count in ranked)
    if eligible_count > MAX_DRUG_COUNT:
        raise UserError(
            f"{eligible_count:,} drugs have {min_patient_count} or more patients, and the limit is "
            f"{MAX_DRUG_COUNT:,}. "
            f"Run `refresh --set min_patients_per_drug={ranked[MAX_DRUG_COUNT][1] + 1}`."
        )
    return sorted(
        drug
        for drug, count in ranked[:MAX_DRUG_COUNT]
        if _COVARIATE_RARITY_FACTOR * count >= min_patient_count
    )


def _assign_lags(labs: list[str], settings: DrugEffectSettings) -> dict[str, float]:
    lagged_labs = {name.strip().lower() for name in settings.lag_tests.split(",")}
    if unknown_labs := lagged_labs - {"all", *labs}:
        raise UserError(
            f"lag_tests names '{min(unknown_labs)}', which the records do not have. "
            f"Choose from all, {', '.join(labs)}."
        )
    return {lab: settings.lag_days if lagged_labs & {"all", lab} else 0.0 for lab in labs}


def _compute_knot_days(result_counts: Counter[tuple[str, int]]) -> FloatArray:
    """Return quantiles of the results' months, which are robust to outlying dates."""
    months = np.array([month for _, month in result_counts])
    probabilities = np.arange(1, _TREND_SEGMENT_COUNT) / _TREND_SEGMENT_COUNT
    weights = np.array(list(result_counts.values()))
    knot_months = np.quantile(months, probabilities, weights=weights, method="inverted_cdf")
    return np.unique(knot_months) * _DAYS_PER_MONTH
