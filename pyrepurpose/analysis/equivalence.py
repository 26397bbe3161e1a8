"""The equivalence rule for a sign of 0, shared by drug effects and disease signs."""

import numpy as np
from numpy.typing import ArrayLike

from pyrepurpose.core.estimates import INCONCLUSIVE, OK, VALID_STATUSES


def classify_valid_estimates(
    status: ArrayLike, sign: ArrayLike, ci_low: ArrayLike, ci_high: ArrayLike, margin: ArrayLike
) -> np.ndarray:
    """Return `status` with each valid estimate classified as `ok` or `inconclusive`.

    A sign of 0 is `ok` only if the interval lies within (-`margin`, `margin`): an equivalence test.
    A NaN bound or margin, or an interval of zero width, is `inconclusive`. Arguments broadcast.
    """
    status, ci_low, ci_high = np.asarray(status), np.asarray(ci_low), np.asarray(ci_high)
    is_negligible = (ci_low < ci_high) & (np.maximum(-ci_low, ci_high) < np.asarray(margin))
    classified = np.where((np.asarray(sign) != 0) | is_negligible, OK, INCONCLUSIVE)
    return np.where(np.isin(status, VALID_STATUSES), classified, status)
