"""Minimize equation 5, the CSCCS objective without a penalty, from its moments."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from pyrepurpose.analysis.drug_effects.csccs_design import Moments
from pyrepurpose.core.typing import BoolArray, FloatArray

MIN_SUM_OF_SQUARES = 1e-7  # a demeaned column with less is rounding error, and counts as empty
MIN_VARIANCE, MIN_SD = 1e-200, 1e-100  # floors of divisors, for a fit without residuals
_RIDGE = 1e-10  # on a unit diagonal: collinear columns get a huge variance instead of an error
_UNIDENTIFIED_INFLATION = 1e6


@dataclass(frozen=True)
class LeastSquaresSolution:
    """The solution of the normal equations. Entries of empty columns are 0."""

    coefficients: FloatArray  # (columns,)
    inverse_gram: FloatArray  # (columns, columns)
    variance_inflation: FloatArray  # (columns,)
    rank: int
    residual_sum_of_squares: float
    residual_df: int  # degrees of freedom; 0 or less if the fit is saturated

    @property
    def is_identified(self) -> BoolArray:
        """Whether each column is neither empty nor a linear combination of the others."""
        return (self.variance_inflation > 0) & (self.variance_inflation < _UNIDENTIFIED_INFLATION)

    @property
    def residual_variance(self) -> float:
        """The estimate of σ² in equation 2."""
        return self.residual_sum_of_squares / max(self.residual_df, 1)


def solve_least_squares(moments: Moments) -> LeastSquaresSolution:
    """Solve the normal equations, with the Gram matrix scaled to a unit diagonal."""
    diagonal = moments.gram.diagonal()
    is_nonempty = diagonal > MIN_SUM_OF_SQUARES
    scale = np.where(is_nonempty, np.maximum(diagonal, MIN_SUM_OF_SQUARES) ** -0.5, 0)
    scaled_gram = moments.gram * scale * scale[:, None]
    np.fill_diagonal(scaled_gram, 1 + _RIDGE)
    inverse = linalg.inv(scaled_gram, overwrite_a=True, check_finite=False, assume_a="pos")
    variance_inflation = inverse.diagonal() * (scale > 0)
    inverse *= scale * scale[:, None]
    coefficients = inverse @ moments.xty
    rank = round(np.count_nonzero(scale) - _RIDGE * variance_inflation.sum())
    return LeastSquaresSolution(
        coefficients=coefficients,
        inverse_gram=inverse,
        variance_inflation=variance_inflation,
        rank=rank,
        residual_sum_of_squares=max(moments.yty - coefficients @ moments.xty, 0),
        residual_df=moments.row_count - rank - moments.intercept_count,
    )
