"""Equations 7 and 11: minimize J = J0 + λ1 J1 + λ2 J2 by block coordinate descent.

The paper's solver is unpublished. Here U, V and Λ take projected gradient steps that are accepted
only if they decrease the objective, and the weights ω and π are solved exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pyrepurpose.analysis.ddr.association_loss import GroupLoss, LinkLoss
from pyrepurpose.analysis.ddr.matrix_operations import has_positive_entry
from pyrepurpose.analysis.ddr.optimization import INITIAL_CURVATURE, minimize_nonnegative
from pyrepurpose.analysis.ddr.similarity_loss import SimilarityLoss
from pyrepurpose.analysis.ddr.source_selection import select_informative_sources
from pyrepurpose.analysis.ddr.sources import SimilaritySource
from pyrepurpose.core.typing import FloatArray

_GROUP_STEP_COUNT = 3
_LINK_STEP_COUNT = 6
_INITIAL_LINK_STEP_COUNT = 18


@dataclass(frozen=True)
class DdrOptions:
    """The hyperparameters of DDR.

    Attributes:
        group_count: C_D and C_S; limited to half of the entities.
        similarity_weight: λ1 and λ2.
        weight_penalty: δ1 and δ2, in units of the mean reconstruction error.
        ridge: The coefficient of ‖Λ‖². 0 gives the paper's objective.
        iteration_count: The number of passes over all blocks.
        seed: Determines the initial groups.
        update_drugs: If false, ω stays uniform and U stays fitted to the mean similarity.
        update_diseases: The same for π and V. The two flags select the paper's four variants.
    """

    group_count: int = 200
    similarity_weight: float = 0.15
    weight_penalty: float = 8.0
    ridge: float = 6.0
    iteration_count: int = 14
    seed: int = 0
    update_drugs: bool = True
    update_diseases: bool = True


@dataclass(frozen=True)
class DdrFit:
    """A solution of problem 11.

    Attributes:
        drug_groups: U, of shape (drugs, drug groups).
        disease_groups: V, of shape (diseases, disease groups).
        links: Λ, of shape (drug groups, disease groups).
        drug_weights: ω by source name, for the selected sources.
        disease_weights: π by source name, for the selected sources.
        objective_history: Equation 7 after initialization and after each iteration.
    """

    drug_groups: FloatArray
    disease_groups: FloatArray
    links: FloatArray
    drug_weights: dict[str, float]
    disease_weights: dict[str, float]
    objective_history: tuple[float, ...]

    def compute_scores(self) -> FloatArray:
        """Return UΛV', of shape (drugs, diseases)."""
        return self.drug_groups @ self.links @ self.disease_groups.T


def fit_ddr(
    indication_matrix: FloatArray,
    drug_sources: Sequence[SimilaritySource],
    disease_sources: Sequence[SimilaritySource],
    options: DdrOptions,
) -> DdrFit:
    """Solve problem 11.

    Args:
        indication_matrix: R, a nonzero 0/1 float32 matrix of shape (drugs, diseases).
        drug_sources: The matrices D_k; may be empty.
        disease_sources: The matrices S_l; may be empty.
        options: The hyperparameters.
    """
    rng = np.random.default_rng(options.seed)
    drugs = _FactorBlock(indication_matrix, drug_sources, options, rng)
    diseases = _FactorBlock(indication_matrix.T, disease_sources, options, rng)
    links: FloatArray = np.zeros((drugs.groups.shape[1], diseases.groups.shape[1]), np.float32)
    curvature, objective_history = INITIAL_CURVATURE, []
    for iteration in range(options.iteration_count + 1):
        if iteration and options.update_drugs:
            drugs.update(links, diseases)
        if iteration and options.update_diseases:
            diseases.update(links.T, drugs)
        link_loss = LinkLoss(
            drugs.compute_observed_gram(),
            diseases.compute_observed_gram(),
            drugs.groups.T @ (drugs.indications @ diseases.groups),
            options.ridge,
        )
        step_count = _LINK_STEP_COUNT if iteration else _INITIAL_LINK_STEP_COUNT
        links, curvature = minimize_nonnegative(link_loss, links, curvature, step_count)
        association_error = drugs.indications.nnz + link_loss(links)[0]
        similarity_error = drugs.compute_similarity_error() + diseases.compute_similarity_error()
        objective_history.append(association_error + options.similarity_weight * similarity_error)
    return DdrFit(
        drugs.groups,
        diseases.groups,
        links,
        drugs.get_weights(),
        diseases.get_weights(),
        tuple(objective_history),
    )


class _FactorBlock:
    """The variables of the rows of `indication_matrix`: (U, ω) for drugs, (V, π) for diseases."""

    def __init__(
        self,
        indication_matrix: FloatArray,
        sources: Sequence[SimilaritySource],
        options: DdrOptions,
        rng: np.random.Generator,
    ) -> None:
        self.indications = sparse.csr_array(indication_matrix)
        self._has_indication = has_positive_entry(indication_matrix)
        self._similarity_weight = options.similarity_weight
        self._source_names = {source.name for source in sources}
        self._selected_sources = select_informative_sources(sources, indication_matrix)
        self._similarity_loss = SimilarityLoss(self._selected_sources)
        self.groups = self._similarity_loss.fit_groups(options.group_count, rng)
        self._similarity_loss.calibrate_penalty(self.groups, options.weight_penalty)
        self._curvature = INITIAL_CURVATURE

    def compute_observed_gram(self) -> FloatArray:
        """Return the Gram matrix of `groups` over the rows that have an indication."""
        observed_groups = self.groups[self._has_indication]
        return observed_groups.T @ observed_groups

    def compute_similarity_error(self) -> float:
        """Return J1 or J2 at the current variables."""
        return self._similarity_loss.compute_total(self.groups)

    def update(self, links: FloatArray, other_block: _FactorBlock) -> None:
        """Update the groups, then the weights. `links` has this block's groups in its rows."""
        association_loss = GroupLoss(
            links @ other_block.compute_observed_gram() @ links.T,
            self.indications @ other_block.groups @ links.T,
            self._has_indication,
        )

        def compute_loss(groups: FloatArray) -> tuple[float, FloatArray]:
            similarity_error, similarity_gradient = self._similarity_loss(groups)
            association_error, association_gradient = association_loss(groups)
            return (
                association_error + self._similarity_weight * similarity_error,
                association_gradient + self._similarity_weight * similarity_gradient,
            )

        self.groups, self._curvature = minimize_nonnegative(
            compute_loss, self.groups, self._curvature, _GROUP_STEP_COUNT
        )
        self._similarity_loss.fit_weights(self.groups)

    def get_weights(self) -> dict[str, float]:
        """Return the weights of the selected sources, without the indication-based fallback."""
        weights = zip(self._selected_sources, self._similarity_loss.weights, strict=True)
        return {
            source.name: float(weight)
            for source, weight in weights
            if source.name in self._source_names
        }
