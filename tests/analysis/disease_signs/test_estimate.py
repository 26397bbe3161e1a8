"""The default method as a function of arrays."""

from dataclasses import replace

import numpy as np
import pytest

from pyrepurpose.analysis.disease_signs.estimate import estimate_disease_signs
from pyrepurpose.analysis.disease_signs.sample import SurveyDesign, SurveySample

ADULT_COUNT, PSU_COUNT = 6000, 60


def simulate_sample(lab_count, effect=0.0, true_ratio=1.0, assumed_ratio=1.0):
    """Simulate independent tests, in PSUs that differ in prevalence and in mean values.

    `effect` is in standard deviations. Treatment multiplies values by `true_ratio`.
    """
    rng = np.random.default_rng(1)
    psu = np.arange(ADULT_COUNT) * PSU_COUNT // ADULT_COUNT
    is_case = rng.random(ADULT_COUNT) < rng.uniform(0.1, 0.3, PSU_COUNT)[psu]
    is_treated = rng.random(ADULT_COUNT) < np.where(is_case, 0.6, 0.1)
    values = rng.normal(110, 30, (ADULT_COUNT, lab_count))
    values += rng.normal(0, 8, (PSU_COUNT, lab_count))[psu]
    values += 30 * effect * is_case[:, None]
    weight = rng.lognormal(0, 0.5, ADULT_COUNT)
    all_labs, zero_index = np.ones(lab_count, bool), np.zeros(ADULT_COUNT, int)
    return SurveySample(
        diseases=["disease"],
        labs=[f"lab {index}" for index in range(lab_count)],
        design=SurveyDesign(np.ones((1, 1)), zero_index, psu, psu // 2),
        cycle_index=zero_index,
        exam_weight=weight,
        has_prescriptions=np.ones(ADULT_COUNT, bool),
        diagnoses=is_case[:, None].astype(float),
        values=values * np.where(is_treated, true_ratio, 1)[:, None],
        weights=np.outer(weight, all_labs),
        log_ratio=np.outer(is_treated * np.log(assumed_ratio), all_labs),
        is_drug_affected=all_labs,
        is_treatment_target={-1: all_labs, 1: ~all_labs},
    )


def estimate_signs(sample):
    return estimate_disease_signs(sample, min_cases=50, false_discovery_rate=0.05)


def test_intervals_have_nominal_coverage():
    signs = estimate_signs(simulate_sample(500))
    assert 0.925 < np.mean((signs.ci_low < 0) & (signs.ci_high > 0)) < 0.975
    assert not signs.sign.any()


@pytest.mark.parametrize("true_ratio", [0.55, 0.65, 0.74])
def test_misspecified_drug_effect_gives_no_false_sign(true_ratio):
    signs = estimate_signs(simulate_sample(40, true_ratio=true_ratio, assumed_ratio=0.65))
    assert (signs.measured_effect < -0.25).all()
    assert np.count_nonzero(signs.sign) <= 1


@pytest.mark.parametrize("effect", [-0.8, 0.6])
def test_true_effect_is_detected_despite_treatment(effect):
    signs = estimate_signs(simulate_sample(10, effect, true_ratio=0.65, assumed_ratio=0.65))
    assert (signs.sign == np.sign(effect)).all()


def test_degenerate_labs_and_designs_get_status():
    sample = simulate_sample(3, effect=1)
    sample.values[:, 0] = 4.2
    sample.weights[:, 1] = 0
    expected = [["cannot be estimated", "not measured together", "ok"]]
    assert estimate_signs(sample).status.tolist() == expected
    design = replace(sample.design, psu=sample.design.psu // 15, stratum=sample.design.psu // 30)
    assert estimate_signs(replace(sample, design=design)).status[0, 2] == "too few sampling units"
