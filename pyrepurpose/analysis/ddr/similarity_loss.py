"""Equations 9 and 10: the reconstruction loss of the drug or disease similarities."""

from collections.abc import Sequence

import numpy as np

from pyrepurpose.analysis.ddr.matrix_operations import EPSILON, compute_inner_product
from pyrepurpose.analysis.ddr.optimization import (
    INITIAL_CURVATURE,
    minimize_nonnegative,
    project_to_simplex,
)
from pyrepurpose.analysis.ddr.sources import SimilaritySource
from pyrepurpose.core.typing import FloatArray

_INITIAL_STEP_COUNT = 20


class SimilarityLoss:
    """J1 = Σ ω_k ‖D_k - UU'‖² + δ‖ω‖², each norm over the entities that source k covers.

    J2 is the same function of the disease sources. The argument `groups` is U or V, of shape
    (entities, groups).

    Attributes:
        weights: ω, of shape (sources,); initially uniform.
    """

    def __init__(self, sources: Sequence[SimilaritySource]) -> None:
        self._sources = sources
        self._missing_rows = [np.flatnonzero(~source.is_covered) for source in sources]
        self._squared_norms = np.array(
            [compute_inner_product(source.kernel, source.kernel) for source in sources]
        )
        self._imputed_errors: FloatArray = np.zeros(len(sources))
        self._penalty: float | np.floating = 0.0
        self._set_weights(np.full(len(sources), 1 / len(sources)))

    def __call__(self, groups: FloatArray) -> tuple[float, FloatArray]:
        """Return the terms that depend on `groups`, and their gradient."""
        grams = self._compute_grams(groups)
        weighted_grams = [
            float(weight) * gram for weight, gram in zip(self.weights, grams, strict=True)
        ]
        cross_product = self._mean_kernel @ groups
        gradient = groups @ np.sum(weighted_grams, axis=0) - cross_product
        for rows, gram in zip(self._missing_rows, weighted_grams, strict=True):
            gradient[rows] -= groups[rows] @ gram
        quartic_term = sum(map(compute_inner_product, weighted_grams, grams, strict=True))
        return quartic_term - 2 * compute_inner_product(cross_product, groups), 4 * gradient

    def fit_groups(self, max_group_count: int, rng: np.random.Generator) -> FloatArray:
        """Return groups fitted to the similarities alone, at most one for two covered entities.

        Each group is initialized to the neighborhood of a random entity.
        """
        covered_rows = np.flatnonzero(self._mean_kernel.diagonal())
        group_count = min(max_group_count, max(len(covered_rows) // 2, 2))
        centers = rng.permutation(covered_rows)[:group_count]
        groups = np.ascontiguousarray(self._mean_kernel[:, centers]) ** 2
        gram = groups.T @ groups
        alignment = compute_inner_product(self._mean_kernel @ groups, groups)
        groups *= (alignment / compute_inner_product(gram, gram)) ** 0.5  # the least-squares scale
        return minimize_nonnegative(self, groups, INITIAL_CURVATURE, _INITIAL_STEP_COUNT)[0]

    def calibrate_penalty(self, groups: FloatArray, relative_penalty: float) -> None:
        """Set δ to `relative_penalty` times the mean error, so that it scales with the problem.

        The error of a source's missing rows is imputed from its error at `groups`. Otherwise the
        source with the least coverage would have the least error and get the largest weight.
        """
        errors = self._compute_errors(groups)
        coverage = np.array([source.is_covered.mean() for source in self._sources])
        self._imputed_errors = errors * (1 / coverage - 1)
        self._penalty = relative_penalty * (errors + self._imputed_errors).mean() + EPSILON

    def compute_total(self, groups: FloatArray) -> float:
        """Return J1, including the terms that do not depend on `groups`."""
        constant = self.weights @ (
            self._squared_norms + self._imputed_errors + self._penalty * self.weights
        )
        return self(groups)[0] + float(constant)

    def fit_weights(self, groups: FloatArray) -> None:
        """Set `weights` to the exact minimizer on the simplex, for fixed `groups`."""
        errors = self._compute_errors(groups) + self._imputed_errors
        self._set_weights(project_to_simplex((errors.min() - errors) / (2 * self._penalty)))

    def _set_weights(self, weights: FloatArray) -> None:
        self.weights = weights
        self._mean_kernel = np.zeros_like(self._sources[0].kernel)
        for weight, source in zip(weights, self._sources, strict=True):
            self._mean_kernel += float(weight) * source.kernel

    def _compute_grams(self, groups: FloatArray) -> list[FloatArray]:
        """Return U'U over the covered rows of each source."""
        gram = groups.T @ groups
        return [gram - groups[rows].T @ groups[rows] for rows in self._missing_rows]

    def _compute_errors(self, groups: FloatArray) -> FloatArray:
        """Return ‖D_k - UU'‖² for each source k."""
        reconstruction = groups @ groups.T
        variable_terms = [
            compute_inner_product(gram, gram)
            - 2 * compute_inner_product(source.kernel, reconstruction)
            for source, gram in zip(self._sources, self._compute_grams(groups), strict=True)
        ]
        return np.maximum(self._squared_norms + variable_terms, 0)
