"""The survey's adults as arrays: their design, diagnoses, results and treatment."""

from dataclasses import dataclass

import numpy as np

from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray

AGE_KNOTS = (20, 35, 50, 65, 80)  # in years, including the bounds of `model.survey_adult`


@dataclass(frozen=True)
class SurveyDesign:
    """The covariates and sampling design of participants, who are sorted by `psu`.

    Few distinct covariate rows occur, so each is stored once, as a pattern.
    """

    patterns: FloatArray  # (patterns, covariates); the columns span a constant
    pattern_index: IntArray  # (participants,)
    psu: IntArray  # (participants,): the primary sampling unit, from 0, ascending
    stratum: IntArray  # (participants,), from 0


@dataclass(frozen=True)
class SurveySample:
    """The input of the default method. Values are in each test's standard unit."""

    diseases: list[str]
    labs: list[str]
    design: SurveyDesign
    cycle_index: IntArray  # (adults,)
    exam_weight: FloatArray  # (adults,)
    has_prescriptions: BoolArray  # (adults,): whether their cycle has medicine names
    diagnoses: FloatArray  # (adults, diseases): 1 for a case, 0 for a control, else NaN
    values: FloatArray  # (adults, labs); NaN where there is no result
    weights: FloatArray  # (adults, labs); 0 where there is no result
    log_ratio: FloatArray  # (adults, labs): log(measured value / untreated value)
    is_drug_affected: BoolArray  # (labs,): whether any drug class changes the test
    # By direction, -1 or 1, shape (labs,): whether a drug class is prescribed for that change.
    is_treatment_target: dict[int, BoolArray]


def build_covariate_patterns(
    cycle_index: IntArray, ethnicity: IntArray, is_female: BoolArray, age: FloatArray
) -> tuple[FloatArray, IntArray]:
    """Encode a linear spline of `age` for each sex, and indicators of cycle and ethnicity.

    Each argument has shape (adults,). Returns `patterns` and `pattern_index` of `SurveyDesign`.
    """
    factors = [cycle_index, ethnicity, is_female, age]
    levels = [np.unique(factor, return_inverse=True)[1] for factor in factors]
    codes = np.ravel_multi_index(levels, [level.max() + 1 for level in levels])
    _, first_rows, pattern_index = np.unique(codes, return_index=True, return_inverse=True)
    cycles, ethnicities = (np.eye(level.max() + 1)[level[first_rows]] for level in levels[:2])
    is_female, age = is_female[first_rows, None], age[first_rows]
    # B-splines are better conditioned than hinge functions, and they sum to 1.
    spline = np.column_stack([np.interp(age, AGE_KNOTS, row) for row in np.eye(len(AGE_KNOTS))])
    blocks = [spline * is_female, spline * ~is_female, cycles[:, 1:], ethnicities[:, 1:]]
    return np.hstack(blocks), pattern_index
