"""Empirical calibration, and the controls on which it depends."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.meta_analysis import combine_effects

from pyrepurpose.analysis.drug_effects.calibration import calibrate_p_values, fit_empirical_null
from pyrepurpose.simulation.config import create_simulation_config


def test_calibration_restores_false_positive_rate_under_systematic_error():
    rng = np.random.default_rng(0)
    rates = []
    for _ in range(40):
        std_error = rng.uniform(0.02, 0.1, 300)
        effect = rng.normal(0.1, np.hypot(0.15, std_error))
        _, p_values = calibrate_p_values(effect, std_error, np.arange(300) < 12)
        rates.append([(p_values < 0.05).mean(), (np.abs(effect / std_error) > 1.96).mean()])
    calibrated_rate, uncalibrated_rate = np.mean(rates, axis=0)
    assert uncalibrated_rate > 0.4
    assert 0.03 < calibrated_rate < 0.075


@given(st.integers(0, 1000))
def test_empirical_null_matches_random_effects_model_for_equal_errors(seed):
    effect, std_error = np.random.default_rng(seed).normal(0.2, 0.5, 30), np.full(30, 0.1)
    null = fit_empirical_null(effect, std_error)
    reference = combine_effects(effect, std_error**2, method_re="dl")
    expected = (reference.mean_effect_re, reference.tau2)
    assert (null.bias, null.systematic_sd**2) == pytest.approx(expected, abs=1e-6)


def test_evaluate_reports_loaded_controls_and_calibrates(fit_simulated_cohort, tmp_path):
    labs = ["ldl", "sodium"]
    drugs = create_simulation_config(12).drugs
    config = create_simulation_config(drugs, labs, effects={drugs[0]: {"ldl": -0.9}}, biased=False)
    cli = fit_simulated_cohort(config, 2500)
    assert "calibrating needs 10" in cli("evaluate").stderr

    lines = ["Drug;Test;Direction", f"{drugs[0]};LDL cholesterol;-1", f"{drugs[1]};ldl;1"]
    lines += [f"{drug.upper()};2951-2;0" for drug in drugs] + [f"{drugs[0]};unheard of;0"]
    (path := tmp_path / "controls.csv").write_text("\n".join(lines))
    assert "dropped 1: unknown test" in cli("load", "controls", path).stderr
    summary = cli("evaluate", "--format", "json").json["controls"]
    counts = {row["controls"]: row for row in summary if row["method"] == "default"}
    assert (counts["positive"]["n_right"], counts["positive"]["n_missed"]) == (1, 1)
    assert counts["negative"]["n_right"] + counts["negative"]["n_inconclusive"] == 12
    query = "SELECT drug, lab FROM results.calibrated_effect WHERE calibrated_p_value < 0.001"
    assert cli.fetch_rows(query) == [(drugs[0], "ldl")]
    cli("unload", "controls")
    assert "calibrating needs 10" in cli("evaluate").stderr


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,ldl,2", "line 2: direction must be"),
        ("a,ldl,1\na,LDL,-1", "line 3: a and LDL were given another direction"),
        ("a,nothing,1", "no control"),
    ],
)
def test_load_controls_rejects_invalid_rows(cli, tmp_path, rows, message):
    (path := tmp_path / "controls.csv").write_text(f"drug,lab,direction\n{rows}\n")
    assert message in cli.assert_fails("load", "controls", path)
