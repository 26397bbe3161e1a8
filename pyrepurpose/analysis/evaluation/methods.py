"""Train every method on one split."""

from dataclasses import dataclass, replace

import numpy as np

from pyrepurpose.analysis.ddr.solver import DdrFit, DdrOptions, fit_ddr
from pyrepurpose.analysis.evaluation import baselines
from pyrepurpose.analysis.evaluation.splits import HELD_OUT_DRUGS, HoldoutSplit
from pyrepurpose.analysis.ranking.inputs import RankingInputs, exclude_lab_profile
from pyrepurpose.analysis.ranking.model import RankingOptions, rank_pairs
from pyrepurpose.core.typing import FloatArray

# (update_drugs, update_diseases) of each of the paper's four variants.
_DDR_VARIANTS = {
    "ddr": (True, True),
    "ddr, weighted drug sources": (True, False),
    "ddr, weighted disease sources": (False, True),
    "ddr, simple average": (False, False),
}


@dataclass(frozen=True)
class SplitScores:
    """The `scores` by method, of shape (drugs, diseases), and the fit of the full DDR if any."""

    scores: dict[str, FloatArray]
    ddr_fit: DdrFit | None


def score_split(split: HoldoutSplit, inputs: RankingInputs, options: DdrOptions) -> SplitScores:
    """Score the test pairs of `split` on one thread, since callers run splits concurrently.

    As in the paper, DDR's reduced variants run only on held-out drugs. `options.seed` seeds all
    methods.
    """
    training_matrix = split.training_matrix
    ranking_options = RankingOptions(options.seed, thread_count=1)
    ranking = rank_pairs(training_matrix, inputs, ranking_options, split.is_test)
    scores = {
        "candidate": ranking.compute_log_odds(),
        "popularity": baselines.score_by_popularity(training_matrix),
    }
    drug_sources = exclude_lab_profile(inputs.drug_sources)
    disease_sources = exclude_lab_profile(inputs.disease_sources)
    if not drug_sources and not disease_sources:
        return SplitScores(scores, None)
    fits = {
        method: fit_ddr(
            training_matrix,
            drug_sources,
            disease_sources,
            replace(options, update_drugs=update_drugs, update_diseases=update_diseases),
        )
        for method, (update_drugs, update_diseases) in _DDR_VARIANTS.items()
        if method == "ddr" or split.experiment == HELD_OUT_DRUGS
    }
    scores |= {method: fit.compute_scores() for method, fit in fits.items()}
    rng = np.random.default_rng(options.seed)
    scores["predict"] = baselines.score_by_predict(
        training_matrix, drug_sources, disease_sources, split.is_test, rng
    )
    scores["nearest neighbours"] = baselines.score_by_nearest_neighbors(
        training_matrix, drug_sources, disease_sources
    )
    return SplitScores(scores, fits["ddr"])
