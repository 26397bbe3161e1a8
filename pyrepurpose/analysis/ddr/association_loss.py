"""Equation 8: the reconstruction loss of the known indications, J0 = ‖Θ - UΛV'‖².

Θ is never stored. At the optimum its cells in Ω equal R and its other cells equal UΛV', so J0 is
the squared error over Ω: the pairs whose drug and disease both have an indication. The losses here
omit the constant ‖R‖².
"""

from dataclasses import dataclass

from pyrepurpose.analysis.ddr.matrix_operations import compute_inner_product
from pyrepurpose.core.typing import BoolArray, FloatArray


@dataclass(frozen=True)
class LinkLoss:
    """J0 plus the ridge penalty, as a function of Λ.

    Attributes:
        drug_gram: U'U over the drugs in Ω.
        disease_gram: V'V over the diseases in Ω.
        cross_product: U'RV, of shape (drug groups, disease groups).
        ridge: The coefficient of ‖Λ‖².
    """

    drug_gram: FloatArray
    disease_gram: FloatArray
    cross_product: FloatArray
    ridge: float

    def __call__(self, links: FloatArray) -> tuple[float, FloatArray]:
        """Return the loss and its gradient at Λ = `links`."""
        residual = (
            self.drug_gram @ links @ self.disease_gram + self.ridge * links - self.cross_product
        )
        return compute_inner_product(links, residual - self.cross_product), 2 * residual


@dataclass(frozen=True)
class GroupLoss:
    """J0 as a function of U. With R and Λ transposed, it is the function of V.

    Attributes:
        gram: ΛV'VΛ' over the diseases in Ω, of shape (groups, groups).
        cross_product: RVΛ', of shape (entities, groups).
        has_indication: Shape (entities,). Whether the row is in Ω.
    """

    gram: FloatArray
    cross_product: FloatArray
    has_indication: BoolArray

    def __call__(self, groups: FloatArray) -> tuple[float, FloatArray]:
        """Return the loss and its gradient at U = `groups`."""
        residual = groups @ self.gram * self.has_indication[:, None] - self.cross_product
        return compute_inner_product(groups, residual - self.cross_product), 2 * residual
