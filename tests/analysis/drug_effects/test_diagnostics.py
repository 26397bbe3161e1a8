"""Each diagnostic, on cohorts with a known time profile."""

from dataclasses import fields

import numpy as np
import pytest

from pyrepurpose.core.limits import DEFAULT_LIMITS
from pyrepurpose.pipeline.runner import plan_refresh
from pyrepurpose.warehouse.settings.diagnostics import DiagnosticThresholds
from tests.support.paths import ROOT_DIRECTORY


@pytest.fixture
def fit_profile(load_ldl_records):
    """Fit 400 patients with 40 results each. `profile(days from the start)` is added to LDL."""

    def fit(profile, drugs=("metformin",), supply_days=300):
        rng = np.random.default_rng(5)
        results, prescriptions = [], []
        for patient in range(400):
            start, intercept = int(rng.integers(50, 700)), rng.normal(130, 15)
            prescriptions += [(patient, drug, start, supply_days) for drug in drugs]
            results += [
                (patient, day, intercept + profile(day - start) + rng.normal(0, 8))
                for day in rng.choice(900, 40, replace=False)
            ]
        cli = load_ldl_records(results, prescriptions)
        cli("refresh")
        return cli

    return fit


def fetch_sign_and_status(cli, drug="metformin"):
    rows = cli.fetch_rows("SELECT drug, (sign, status) FROM results.drug_effect")
    return dict(rows)[drug]


@pytest.mark.parametrize("onset_days", [2, 10, 45])
def test_illness_before_start_withholds_sign(fit_profile, onset_days):
    cli = fit_profile(lambda day: 8 * (-onset_days <= day <= 14), supply_days=10)
    assert fetch_sign_and_status(cli) == (0, "present before start")
    assert cli.fetch_rows("SELECT sign FROM paper.drug_effect") == [(1,)]


def test_true_effect_of_short_course_gets_sign(fit_profile):
    cli = fit_profile(lambda day: 8 * (0 < day <= 10), supply_days=10)
    assert fetch_sign_and_status(cli) == (1, "ok")


def test_shift_that_outlasts_short_course_withholds_sign(fit_profile):
    cli = fit_profile(lambda day: 8 * (0 < day <= 60), supply_days=10)
    assert fetch_sign_and_status(cli) == (0, "not seen to begin with the drug")
    query = "SELECT through_day, level FROM results.drug_effect_course WHERE period = 'stopped'"
    assert dict(cli.fetch_rows(query))[30] == pytest.approx(8, abs=1.5)


def test_transient_shift_withholds_sign_until_threshold_changes(fit_profile):
    cli = fit_profile(lambda day: 15 * (0 < day <= 40))
    query = "SELECT outcome FROM results.drug_effect_diagnostic WHERE diagnostic = 'lasts'"
    assert fetch_sign_and_status(cli) == (0, "does not last")
    assert cli.fetch_rows(query) == [("fail",)]

    statuses = plan_refresh(cli.path, {"lasting_max_error_ratio": "0"}, limits=DEFAULT_LIMITS)
    (status,) = [status for status in statuses if status.stage.name == "drug effects"]
    assert (status.state, status.reason) == ("stale", "setting lasting_max_error_ratio changed")
    cli("refresh", "--set", "lasting_max_error_ratio=0")
    assert cli.fetch_rows(query) == [("not evaluated",)]
    assert fetch_sign_and_status(cli)[1] != "does not last"


def test_high_results_before_start_do_not_bias_effect(fit_profile):
    cli = fit_profile(lambda day: 25 * (-20 <= day <= 0) - 6 * (0 < day <= 300))
    output = cli("effects", "Metformin", "ldl", "--format", "json").json
    (effect,) = output["effect"]
    assert (effect["sign"], effect["unit"]) == (-1, "mg/dL")
    assert effect["effect"] == pytest.approx(-6, abs=0.6)
    levels = {window["through_day"]: window["level"] for window in output["course"]}
    assert [levels[day] for day in (-60, -7, 90)] == pytest.approx([0, 25, -6], abs=2)
    assert {diagnostic["outcome"] for diagnostic in output["diagnostics"]} == {"pass"}


def test_collinear_drugs_are_inseparable_and_name_each_other(fit_profile):
    drugs = ("carbidopa", "levodopa")
    cli = fit_profile(lambda day: -9 * (0 < day <= 300), drugs=drugs)
    assert [fetch_sign_and_status(cli, drug) for drug in drugs] == [(0, "inseparable")] * 2
    details = cli.fetch_rows(
        "SELECT drug, detail FROM results.drug_effect_diagnostic WHERE outcome = 'fail' ORDER BY 1"
    )
    assert details == [("carbidopa", "levodopa"), ("levodopa", "carbidopa")]


@pytest.mark.parametrize(
    ("concurrent_fraction", "expected"),
    [(0.7, (0, "given with a confounded drug")), (0.1, (1, "ok"))],
)
def test_overlap_with_confounded_drug_withholds_sign(
    load_ldl_records, concurrent_fraction, expected
):
    """Cefazolin is given during an illness. Half of the patients get heparin, then or later."""
    rng = np.random.default_rng(6)
    results, prescriptions = [], []
    for patient in range(600):
        start, days = int(rng.integers(150, 400)), rng.choice(900, 60, replace=False)
        values = rng.normal(130, 8, 60) + 14 * ((start - 60 < days) & (days <= start + 10))
        prescriptions.append((patient, "cefazolin", start, 10))
        if patient % 2:
            start += 0 if rng.random() < concurrent_fraction else 300
            prescriptions.append((patient, "heparin", start, 10))
            values += 8 * ((start < days) & (days <= start + 10))
        results += [(patient, *result) for result in zip(days, values, strict=True)]
    cli = load_ldl_records(results, prescriptions)
    cli("refresh")
    assert fetch_sign_and_status(cli, "cefazolin") == (0, "present before start")
    assert fetch_sign_and_status(cli, "heparin") == expected


def test_manual_lists_every_threshold_with_its_default():
    manual = (ROOT_DIRECTORY / "docs/drug-effects.md").read_text(encoding="utf-8")
    for field in fields(DiagnosticThresholds):
        assert f"| `{field.name}` | {field.default:g} |" in manual
