"""Drugs started at the first high result, whose earlier results are selected for being low."""

import numpy as np
import pytest


@pytest.fixture
def load_selected_cohort(load_ldl_records):
    """LDL is measured every 100 days. The drug starts at the first result 4 above the mean."""

    def load(effect, carryover=0, stopping_count=3000):
        rng = np.random.default_rng(8)
        results, prescriptions = [], []
        for patient in range(3000):
            day, deviation = rng.integers(0, 3000) + 100 * np.arange(10), rng.normal(0, 8, 10)
            if deviation.max() > 4:
                start = day[np.argmax(deviation > 4)]
                supply = 350 if patient < stopping_count else 2000
                prescriptions.append((patient, "metformin", start, supply))
                deviation += np.select([day > start + supply, day > start], [carryover, effect])
            values = rng.normal(130, 15) + deviation
            results += [(patient, *result) for result in zip(day, values, strict=True)]
        return load_ldl_records(results, prescriptions)

    return load


def fit_effect(cli, *options):
    cli("refresh", *options)
    return cli.fetch_frame("FROM results.drug_effect").iloc[0]


@pytest.mark.parametrize("effect", [-1.5, 0])
def test_baseline_is_after_stopping_under_selection(load_selected_cohort, effect):
    estimate = fit_effect(load_selected_cohort(effect))
    assert estimate["baseline"] == "after stopping"
    assert estimate["ci_low"] < effect < estimate["ci_high"]
    assert estimate["sign"] == np.sign(effect)


@pytest.mark.parametrize("options", [{"carryover": -8}, {"stopping_count": 25}])
def test_baseline_is_off_drug_with_carryover_or_few_stops(load_selected_cohort, options):
    estimate = fit_effect(load_selected_cohort(-10, **options))
    assert (estimate["baseline"], estimate["sign"]) == ("off drug", -1)


def test_baseline_follows_selection_threshold(load_selected_cohort):
    estimate = fit_effect(load_selected_cohort(0), "--set", "baseline_selection_z=1000")
    assert estimate["baseline"] == "off drug"
