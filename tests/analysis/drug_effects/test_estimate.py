"""The accuracy of the whole estimator, on simulated, degenerate and real records."""

import numpy as np
import pytest

from pyrepurpose.simulation.config import create_simulation_config

LABS = ["albumin", "calcium", "glucose", "potassium", "sodium", "protein", "urea_nitrogen", "alp"]


def join_planted_effects(effects, config):
    planted = config.get_planted_effects()
    pairs = zip(effects["drug"], effects["lab"], strict=True)
    return effects.assign(truth=[planted.get(pair, 0) for pair in pairs])


def compute_false_sign_rate(effects):
    signed = effects[effects["sign"] != 0]
    return (np.sign(signed["truth"]) != signed["sign"]).mean()


def test_default_method_is_robust_to_biases_unlike_published_method(fit_simulated_cohort):
    config = create_simulation_config(80, LABS, seed=101)
    cli = fit_simulated_cohort(config, 20_000, seed=101)
    default = join_planted_effects(cli.fetch_frame("FROM results.drug_effect"), config)
    paper = join_planted_effects(cli.fetch_frame("FROM paper.drug_effect"), config)
    planted = default[default["truth"] != 0]
    assert (np.sign(planted["truth"]) == planted["sign"]).mean() >= 0.8
    assert compute_false_sign_rate(default) <= 0.1
    assert compute_false_sign_rate(paper) >= 0.5


@pytest.mark.parametrize(("patient_count", "max_exposed_count"), [(6000, 100_000), (250, 30)])
def test_intervals_have_nominal_coverage_without_biases(
    fit_simulated_cohort, patient_count, max_exposed_count
):
    config = create_simulation_config(100, LABS, biased=False, seed=102)
    cli = fit_simulated_cohort(config, patient_count, "min_patients_per_drug=5", seed=102)
    effects = join_planted_effects(cli.fetch_frame("FROM results.drug_effect"), config)
    effects = effects[effects["n_patients"].between(5, max_exposed_count)].dropna(subset="effect")
    assert len(effects) > 400
    assert 0.93 <= effects["truth"].between(effects["ci_low"], effects["ci_high"]).mean() <= 0.98


@pytest.mark.parametrize("seed", range(4))
def test_design_with_more_drugs_than_results_gives_no_sign(load_ldl_records, seed):
    rng = np.random.default_rng(seed)
    admission_days = rng.integers(30_000, 60_000, 8)
    results = [
        (patient, day + hours / 24, rng.normal(120, 10))
        for patient, day in enumerate(admission_days)
        for hours in rng.choice(30, 3, replace=False)
    ]
    prescriptions = [
        (patient, f"drug {consonant}{vowel}", day + rng.integers(-24, 24) / 24, 1)
        for patient, day in enumerate(admission_days)
        for consonant in "bcdfghjk"
        for vowel in "aeiou"
        if rng.random() < 0.6
    ]
    cli = load_ldl_records(results, prescriptions)
    cli("refresh", "--set", "min_patients_per_drug=2")
    assert cli.fetch_rows("SELECT DISTINCT sign FROM results.drug_effect") == [(0,)]


def test_confounding_by_indication_in_mimic_gives_no_wrong_sign(cli, shared_directory):
    cli("load", "ehr", shared_directory / "data/ehr/mimic-iv-demo")
    cli("refresh")
    effects = cli.fetch_frame("FROM results.drug_effect").set_index(["drug", "lab"])
    wrong_signs = {("insulin", "glucose"): 1, ("potassium chloride", "potassium"): -1}
    for pair, wrong_sign in wrong_signs.items():
        assert effects["effect"][pair] * wrong_sign > 0  # the confounded association exists
        assert effects["n_patients"][pair] >= 30
        assert effects["sign"][pair] != wrong_sign
