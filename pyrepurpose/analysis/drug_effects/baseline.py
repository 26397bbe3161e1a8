"""Detect selection bias in a drug's baseline, and use the results after stopping instead.

A drug is often started at the first high result. The earlier results are then selected for being
low, so comparing with them understates a decrease. Results after stopping are not selected.
A separate term for the earlier results removes them from the baseline.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pyrepurpose.analysis.drug_effects.batch import PatientBatch
from pyrepurpose.analysis.drug_effects.csccs_design import CsccsDesign, Moments
from pyrepurpose.analysis.drug_effects.least_squares import LeastSquaresSolution
from pyrepurpose.analysis.drug_effects.sums import BatchCollection
from pyrepurpose.analysis.drug_effects.windows import PRE_START
from pyrepurpose.core.typing import FloatArray, IntArray
from pyrepurpose.warehouse.settings.diagnostics import DiagnosticThresholds


@dataclass(frozen=True)
class _EarlierTermMoments:
    """The blocks that the candidate drugs' terms E would add to the moments of X."""

    cross: FloatArray  # (candidates, columns) E'X
    gram: FloatArray  # (candidates, candidates) E'E
    xty: FloatArray  # (candidates,) E'y


def select_rebased_drugs(
    batches: BatchCollection,
    build_design: Callable[[PatientBatch], CsccsDesign],
    moments: Moments,
    solution: LeastSquaresSolution,
    drug_count: int,
    thresholds: DiagnosticThresholds,
) -> tuple[IntArray, Moments]:
    """Select the drugs that need a term for their earlier results.

    A drug needs it if its pre-start coefficient is significant, and a score test gives the new
    term the opposite sign. An effect that persists after stopping gives it the same sign.

    Args:
        batches: Read once more, but only if some pre-start coefficient is significant.
        build_design: Returns the design of which `moments` are the sums.
        moments: Without any term for earlier results.
        solution: The solution of `moments`.
        drug_count: The number of drugs in the design.
        thresholds: Those named `baseline_*` apply.

    Returns:
        The drugs' indices, and `moments` with their terms appended as the last columns.
    """
    variance, inverse = solution.residual_variance, solution.inverse_gram
    columns = PRE_START * drug_count + np.arange(drug_count)
    pre_start_level = solution.coefficients[columns]
    min_square = thresholds.baseline_pre_start_z**2 * variance * inverse.diagonal()[columns]
    candidates = np.flatnonzero((pre_start_level**2 > min_square) & solution.is_identified[columns])
    if not len(candidates):
        return candidates, moments

    added = batches.aggregate(
        lambda batch: _compute_earlier_moments(build_design(batch), batch, candidates)
    )
    score = added.xty - added.cross @ solution.coefficients
    slopes = added.cross @ inverse  # of each new term, regressed on the existing columns
    information = added.gram.diagonal() - np.einsum("ij,ij->i", slopes, added.cross)
    score_error = np.sqrt(variance * np.maximum(information, 1))
    opposite_score = -np.sign(pre_start_level[candidates]) * score
    is_selected = opposite_score > thresholds.baseline_selection_z * score_error
    # The term adds exposure_slope² / information to the effect's variance, in units of σ².
    exposure_slope = slopes[np.arange(len(candidates)), candidates]
    max_added_variance = thresholds.baseline_max_added_variance * inverse[candidates, candidates]
    is_selected &= exposure_slope**2 < max_added_variance * information

    cross = added.cross[is_selected]
    gram = np.block([[moments.gram, cross.T], [cross, added.gram[is_selected][:, is_selected]]])
    xty = np.append(moments.xty, added.xty[is_selected])
    return candidates[is_selected], replace(moments, gram=gram, xty=xty)


def _compute_earlier_moments(
    design: CsccsDesign, batch: PatientBatch, drugs: IntArray
) -> _EarlierTermMoments:
    transposed = design.build_earlier_terms(batch, drugs).T.tocsr()
    cross = np.hstack([(transposed @ design.terms).toarray(), transposed @ design.trend])
    return _EarlierTermMoments(cross, (transposed @ transposed.T).toarray(), transposed @ design.y)
