"""The constrained updates of DDR's block coordinate descent."""

from collections.abc import Callable

import numpy as np

from pyrepurpose.analysis.ddr.matrix_operations import compute_inner_product
from pyrepurpose.core.typing import FloatArray

type LossFunction = Callable[[FloatArray], tuple[float, FloatArray]]  # returns value and gradient

INITIAL_CURVATURE = 16.0
_MAX_BACKTRACKS = 40
_CURVATURE_GROWTH = 2  # after a step that fails the sufficient decrease condition
_CURVATURE_DECAY = 0.9  # after an accepted step
_RELATIVE_TOLERANCE = 1e-6  # the resolution of a float32 loss


def minimize_nonnegative(
    loss_function: LossFunction, initial_point: FloatArray, curvature: float, step_count: int
) -> tuple[FloatArray, float]:
    """Reduce a loss over non-negative arrays by accelerated projected gradient descent.

    A step that would increase the loss is rejected and restarts the momentum.

    Args:
        loss_function: Returns the loss and its gradient at a point.
        initial_point: A non-negative array of any shape.
        curvature: The initial estimate of the gradient's Lipschitz constant; 1 / step size.
        step_count: The number of gradient steps.

    Returns:
        The best point, and the curvature after backtracking, to warm-start the next call.
    """
    best_point = point = initial_point
    best_loss, gradient = loss_function(initial_point)
    loss, momentum = best_loss, 0
    for step in range(step_count):
        for _ in range(_MAX_BACKTRACKS):
            trial_point = np.maximum(point - gradient / curvature, 0)
            displacement = trial_point - point
            trial_loss, trial_gradient = loss_function(trial_point)
            upper_bound = (
                loss
                + compute_inner_product(gradient, displacement)
                + curvature / 2 * compute_inner_product(displacement, displacement)
            )
            if trial_loss <= upper_bound + _RELATIVE_TOLERANCE * abs(loss):
                break
            curvature *= _CURVATURE_GROWTH
        if trial_loss < best_loss:
            point = trial_point + momentum / (momentum + 3) * (trial_point - best_point)
            best_point, best_loss = trial_point, trial_loss
            momentum += 1
            curvature *= _CURVATURE_DECAY
        else:
            point, momentum = best_point, 0
        if step < step_count - 1:
            loss, gradient = (trial_loss, trial_gradient) if momentum == 1 else loss_function(point)
    return best_point, curvature


def project_to_simplex(values: FloatArray) -> FloatArray:
    """Return the non-negative vector with sum 1 that is nearest to `values`."""
    descending = np.sort(values)[::-1]
    shifts = (descending.cumsum() - 1) / np.arange(1, len(values) + 1)
    return np.maximum(values - shifts.max(), 0)
