"""Pool the loaded effects of all sites, and assign their signs by each method's threshold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyrepurpose.analysis.equivalence import classify_valid_estimates
from pyrepurpose.analysis.pooling.combine import combine_estimates
from pyrepurpose.core.estimates import VALID_STATUSES


@dataclass(frozen=True)
class PooledEffects:
    """One row per drug and test, by the default method and by the paper's."""

    default: pd.DataFrame
    paper: pd.DataFrame


def pool_site_effects(
    site_effects: pd.DataFrame,
    *,
    false_discovery_rate: float,
    paper_p_value: float,
    equivalence_margin_sd: float,
) -> PooledEffects:
    """Pool each drug's products within a site, and then the sites.

    Args:
        site_effects: The rows of `model.site_effect`, with missing numbers as NaN.
        false_discovery_rate: The q-value threshold of the default method.
        paper_p_value: The p-value threshold of the paper's method.
        equivalence_margin_sd: The largest negligible effect, in standard deviations of the test.
    """
    pooled = _pool_products_and_sites(site_effects)
    paper_pooled = pooled
    if not site_effects.status.equals(site_effects.given_status):  # the paper checks no sizes
        paper_pooled = _pool_products_and_sites(
            site_effects.assign(status=site_effects.given_status)
        )
    paper = paper_pooled[["drug", "lab", "effect", "p_value"]].assign(
        sign=_assign_signs(paper_pooled, paper_pooled.p_value, paper_p_value)
    )

    pooled["q_value"] = _compute_q_values(pooled)
    pooled["sign"] = _assign_signs(pooled, pooled.q_value, false_discovery_rate)
    labs = site_effects.groupby("lab")[["unit", "typical_sd"]].first()
    pooled["unit"] = pooled.lab.map(labs.unit)
    margin = equivalence_margin_sd * pooled.lab.map(labs.typical_sd)
    pooled["status"] = classify_valid_estimates(
        pooled.status, pooled.sign, pooled.ci_low, pooled.ci_high, margin
    )
    return PooledEffects(pooled, paper)


def _pool_products_and_sites(site_effects: pd.DataFrame) -> pd.DataFrame:
    by_site = combine_estimates(site_effects, ["name", "site", "drug", "lab"], "products")
    return combine_estimates(by_site, ["drug", "lab"], "sites")


def _compute_q_values(pooled: pd.DataFrame) -> pd.Series:
    """Return Benjamini-Hochberg q-values over all valid pairs, where no q or sign was reported."""
    needs_q_value = pooled.q_value.isna() & pooled.sign.isna() & pooled.p_value.notna()
    if not needs_q_value.any():
        return pooled.q_value
    from scipy.stats import false_discovery_control  # slow to import

    p_values = pooled.p_value[pooled.status.isin(VALID_STATUSES) & pooled.p_value.notna()]
    q_values = pd.Series(false_discovery_control(p_values), p_values.index)
    return pooled.q_value.mask(needs_q_value, q_values)


def _assign_signs(pooled: pd.DataFrame, significance: pd.Series, threshold: float) -> pd.Series:
    """Return the reported sign, or else the effect's: 0 if `significance` >= `threshold`."""
    effect_sign = np.sign(pooled.effect).where(~(significance >= threshold), 0)
    return pooled.sign.fillna(effect_sign).fillna(0).astype(int)
