"""Combine several estimates into one: a drug's products at one site, or the sites."""

from dataclasses import asdict
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pyrepurpose.analysis.pooling.meta_analysis import fit_random_effects
from pyrepurpose.core.estimates import UNINFORMATIVE_STATUSES, VALID_STATUSES, Z_95

_SIGNIFICANCE_LEVEL = 0.05
_ESTIMATE_COLUMNS = ["sign", "effect", "std_error", "ci_low", "ci_high", "p_value", "q_value"]


def combine_estimates(
    estimates: pd.DataFrame, keys: list[str], members: Literal["products", "sites"]
) -> pd.DataFrame:
    """Pool `estimates` into one row per value of `keys`.

    A valid estimate is weighted if it has a standard error. Unweighted ones count only in a group
    that has no weighted one.

    Args:
        estimates: Has the columns `keys`, `_ESTIMATE_COLUMNS`, `n_patients` and `status`.
        keys: The grouping columns, which include `drug`.
        members: What the rows of one group are. It appears in statuses.

    Returns:
        The same columns, `n_sites`, `n_sites_withheld` and the heterogeneity statistics, sorted by
        `keys`. `sign` is NaN where a significance threshold has yet to determine it.
    """
    rows = estimates.reset_index(drop=True)
    rows["group"] = rows.groupby(keys, sort=True).ngroup()
    rows["valid"] = rows.status.isin(VALID_STATUSES)
    rows["weighted"] = rows.valid & rows.effect.notna() & (rows.std_error > 0)
    rows["direction"] = _get_directions(rows)
    counts = _count_members(rows)

    # A single estimate is unchanged. One with a standard error takes precedence over those without.
    ranked_rows = rows.sort_values(["group", "weighted", "valid"], ascending=[True, False, False])
    result = ranked_rows.drop_duplicates("group").set_index("group")
    result = result[[*keys, *_ESTIMATE_COLUMNS, "n_patients", "status"]].copy()
    _average_unweighted(result, rows, counts, requires_half=members == "sites")
    _pool_weighted(result, rows, counts)

    is_used = rows.weighted | (rows.valid & (counts.weighted.to_numpy()[rows.group] == 0))
    patient_counts = rows.n_patients[is_used].groupby(rows.group).sum(skipna=False)
    result.loc[patient_counts.index, "n_patients"] = patient_counts
    result["n_sites"] = is_used.groupby(rows.group).sum()
    result["n_sites_withheld"] = counts.withheld

    result["status"] = _assign_statuses(result, counts, members)
    result.loc[~result.status.isin(VALID_STATUSES), "sign"] = 0
    return result.reset_index(drop=True)


def _assign_statuses(result: pd.DataFrame, counts: pd.DataFrame, members: str) -> np.ndarray:
    """Return the status of each group of `result`.

    Sites run diagnostics only on significant estimates, so a nonsignificant estimate has not passed
    them, and is likely to share a bias that another site detects.
    """
    signed_count = counts.raises + counts.lowers
    is_significant = result.p_value < _SIGNIFICANCE_LEVEL
    is_heterogeneous = (
        (result.heterogeneity_p_value < _SIGNIFICANCE_LEVEL) & ~is_significant & (signed_count > 0)
    )
    is_confounded = counts.failed.groupby(result.drug).transform("sum") > 0
    is_significant_only_pooled = is_significant & (counts.weighted > 1) & (signed_count == 0)
    reasons = {
        f"withheld by some {members}": (counts.valid > 0) & (counts.failed >= signed_count.clip(1)),
        f"{members} disagree": (counts.raises * counts.lowers > 0) | is_heterogeneous,
        "checked at no site": is_significant_only_pooled & is_confounded,
    }
    return np.select(list(reasons.values()), list(reasons), result.status.to_numpy(object))


def _compute_p_values(effect: pd.Series, std_error: pd.Series) -> pd.Series:
    return 2 * ndtr(-(effect / std_error).abs())


def _get_directions(rows: pd.DataFrame) -> pd.Series:
    """Return the sign of each estimate before pooling: 0 unless it is valid and significant."""
    p_value = rows.p_value.fillna(_compute_p_values(rows.effect, rows.std_error))
    effect_sign = np.sign(rows.effect).where(~(p_value >= _SIGNIFICANCE_LEVEL), 0)
    return rows.sign.fillna(effect_sign).where(rows.valid, 0).fillna(0)


def _count_members(rows: pd.DataFrame) -> pd.DataFrame:
    is_uninformative = rows.status.isin(UNINFORMATIVE_STATUSES)
    flags = {
        "valid": rows.valid,
        "weighted": rows.weighted,
        "withheld": ~rows.valid,
        "failed": ~rows.valid & rows.effect.notna() & ~is_uninformative,
        "raises": rows.direction > 0,
        "lowers": rows.direction < 0,
    }
    return pd.DataFrame(flags).groupby(rows.group).sum()


def _average_unweighted(
    result: pd.DataFrame, rows: pd.DataFrame, counts: pd.DataFrame, *, requires_half: bool
) -> None:
    """Average groups without standard errors, in place. Zeros are nonsignificant, so excluded."""
    has_multiple = (counts.valid > 1) & (counts.weighted == 0)
    signed_mean = rows.effect.where(rows.direction != 0).groupby(rows.group).mean()
    has_sign = counts.raises + counts.lowers >= (counts.valid / 2 if requires_half else 1)
    result.loc[has_multiple, _ESTIMATE_COLUMNS] = np.nan
    result.loc[has_multiple, "effect"] = signed_mean.where(has_sign, 0.0)
    result.loc[has_multiple, "sign"] = np.sign(counts.raises - counts.lowers).where(has_sign, 0)


def _pool_weighted(result: pd.DataFrame, rows: pd.DataFrame, counts: pd.DataFrame) -> None:
    """Fit groups with several standard errors, and fill p-values and intervals, in place."""
    weighted = rows[rows.weighted]
    arrays = (weighted[name].to_numpy() for name in ("effect", "std_error"))
    pooled = asdict(fit_random_effects(weighted.group.to_numpy(), len(result), *arrays))
    has_multiple = (counts.weighted > 1).to_numpy()
    result.loc[has_multiple, _ESTIMATE_COLUMNS] = np.nan
    for name, values in pooled.items():
        result[name] = np.where(has_multiple, values, result.get(name, np.nan))
    result["p_value"] = result.p_value.fillna(_compute_p_values(result.effect, result.std_error))
    result["ci_low"] = result.ci_low.fillna(result.effect - Z_95 * result.std_error)
    result["ci_high"] = result.ci_high.fillna(result.effect + Z_95 * result.std_error)
