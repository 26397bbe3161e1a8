"""The published method: a Wilcoxon rank-sum (Mann-Whitney) test, from group statistics."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from pyrepurpose.core.estimates import OK
from pyrepurpose.core.typing import FloatArray, IntArray


@dataclass(frozen=True)
class RankSumGroups:
    """The statistics of cases and controls. Each array has one entry per disease and test."""

    disease: NDArray[np.object_]
    lab: NDArray[np.object_]
    disease_case_count: IntArray  # all cases of the disease, with or without a result
    case_count: FloatArray
    control_count: FloatArray
    case_rank_sum: FloatArray
    tie_term: FloatArray  # the sum of t^3 - t over groups of t tied results
    case_mean: FloatArray  # NaN without cases
    control_mean: FloatArray  # NaN without controls


@dataclass(frozen=True)
class RankSumTest:
    """One entry per comparison; NaN where a group is empty."""

    u: FloatArray  # the smaller of the two U statistics
    p_value: FloatArray  # two-sided, with tie and continuity corrections


@dataclass(frozen=True)
class PaperDiseaseSigns:
    """One entry per disease and test, in the order of `RankSumGroups`."""

    sign: FloatArray  # of the case mean minus the control mean; 0 unless significant
    status: NDArray[np.str_]
    test: RankSumTest


def compute_paper_signs(
    groups: RankSumGroups, min_cases: int, significance_level: float
) -> PaperDiseaseSigns:
    """Give a sign to each comparison in `groups` with a p-value below `significance_level`.

    As in the paper, `min_cases` applies to all cases of a disease, not to those with a result.
    """
    test = compute_rank_sum_test(
        groups.case_count, groups.control_count, groups.case_rank_sum, groups.tie_term
    )
    is_rare = groups.disease_case_count < min_cases
    status = np.select(
        [is_rare | (groups.case_count == 0), groups.control_count == 0],
        ["too few cases", "too few controls"],
        OK,
    )
    is_significant = (status == OK) & (test.p_value < significance_level)
    direction = np.sign((groups.case_mean - groups.control_mean).round(10))
    return PaperDiseaseSigns(np.where(is_significant, direction, 0), status, test)


def compute_rank_sum_test(
    case_count: FloatArray,
    control_count: FloatArray,
    case_rank_sum: FloatArray,
    tie_term: FloatArray,
) -> RankSumTest:
    """Test each comparison by the normal approximation. The arguments are as in `RankSumGroups`."""
    pair_count = np.where(case_count * control_count > 0, case_count * control_count, np.nan)
    total_count = case_count + control_count
    case_u = case_rank_sum - case_count * (case_count + 1) / 2  # equation 1
    u = np.minimum(case_u, pair_count - case_u)
    with np.errstate(divide="ignore", invalid="ignore"):  # if all are tied, variance 0 gives p = 1
        tie_correction = tie_term / (total_count * (total_count - 1))
        variance = np.maximum(pair_count / 12 * (total_count + 1 - tie_correction), 0)
        z = (u + 0.5 - pair_count / 2) / np.sqrt(variance)
    return RankSumTest(u, np.minimum(2 * ndtr(z), 1))
