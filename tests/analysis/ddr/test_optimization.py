import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from pyrepurpose.analysis.ddr.optimization import minimize_nonnegative, project_to_simplex


def test_minimize_nonnegative_matches_scipy_nnls():
    rng = np.random.default_rng(0)
    design, target = rng.normal(size=(30, 8)), rng.normal(size=30)

    def compute_loss(point):
        residual = design @ point - target
        return (residual**2).sum(), 2 * design.T @ residual

    solution, _ = minimize_nonnegative(compute_loss, np.ones(8), 1.0, 300)
    np.testing.assert_allclose(solution, optimize.nnls(design, target)[0], atol=2e-3)


@given(st.lists(st.floats(-50, 50), min_size=1, max_size=8))
def test_simplex_projection_satisfies_optimality_condition(values):
    point = project_to_simplex(np.array(values))
    assert point.min() >= 0
    assert point.sum() == pytest.approx(1)
    assert ((np.eye(len(values)) - point) @ (values - point)).max() <= 1e-9
