"""Random-effects meta-analysis (DerSimonian and Laird 1986) of many groups at once."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from pyrepurpose.core.typing import FloatArray, IntArray


@dataclass(frozen=True)
class RandomEffectsFit:
    """Arrays of shape (groups,). Heterogeneity is NaN for one estimate; every field is for none."""

    effect: FloatArray
    std_error: FloatArray
    tau_squared: FloatArray
    i_squared: FloatArray
    cochran_q: FloatArray
    heterogeneity_p_value: FloatArray


def fit_random_effects(
    group: IntArray, group_count: int, effect: FloatArray, std_error: FloatArray
) -> RandomEffectsFit:
    """Pool the estimates of each group.

    Args:
        group: The group index of each estimate, in [0, `group_count`). Shape (estimates,).
        group_count: The length of the result's arrays.
        effect: The estimates, in one unit per group. Shape (estimates,).
        std_error: Their positive standard errors, in the same unit.
    """

    def sum_by_group(values: FloatArray) -> FloatArray:
        return np.bincount(group, values, group_count).astype(np.float64)

    with np.errstate(divide="ignore", invalid="ignore"):
        weight = std_error**-2.0
        fixed_effect = sum_by_group(weight * effect) / sum_by_group(weight)
        estimate_count = np.bincount(group, minlength=group_count)
        degrees_of_freedom = np.where(estimate_count > 1, estimate_count - 1, np.nan)
        cochran_q = np.where(
            estimate_count > 1, sum_by_group(weight * (effect - fixed_effect[group]) ** 2), np.nan
        )
        excess = np.maximum(cochran_q - degrees_of_freedom, 0)
        scale = sum_by_group(weight) - sum_by_group(weight**2) / sum_by_group(weight)
        tau_squared = np.where(excess > 0, excess / scale, excess)
        weight = 1 / (std_error**2 + np.nan_to_num(tau_squared)[group])
        return RandomEffectsFit(
            effect=sum_by_group(weight * effect) / sum_by_group(weight),
            std_error=np.where(estimate_count > 0, sum_by_group(weight) ** -0.5, np.nan),
            tau_squared=tau_squared,
            i_squared=np.where(excess > 0, excess / cochran_q, excess),
            cochran_q=cochran_q,
            heterogeneity_p_value=chdtrc(degrees_of_freedom, cochran_q),
        )
