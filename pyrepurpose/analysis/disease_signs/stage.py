"""The stages that estimate disease signs, by the published method and by the default method."""

import logging
from dataclasses import replace

from pyrepurpose.warehouse.stage import Stage, StageContext

logger = logging.getLogger(__name__)

_REQUIRES_SURVEY = {"nhanes.participant": "no survey is loaded. Run `load nhanes DIR`."}


def _run_paper_method(context: StageContext) -> None:
    from pyrepurpose.analysis.disease_signs import tables
    from pyrepurpose.analysis.disease_signs.rank_sum import compute_paper_signs

    min_cases = context.settings.paper_min_cases
    groups = tables.read_rank_sum_groups(context.connection)
    signs = compute_paper_signs(groups, min_cases, context.settings.paper_p_value)
    tables.write_paper_signs(context.connection, groups, signs)

    case_counts = dict(zip(groups.disease, groups.disease_case_count.tolist(), strict=True))
    if rare := [f"{name} ({count:,})" for name, count in case_counts.items() if count < min_cases]:
        logger.warning(
            f"Too few cases for the paper's signs: {', '.join(rare)}. Load more cycles, or lower "
            f"the minimum of {min_cases:,} with `refresh --set "
            f"paper_min_cases={min(case_counts.values())}`."
        )


def _run_default_method(context: StageContext) -> None:
    from pyrepurpose.analysis.disease_signs import tables
    from pyrepurpose.analysis.disease_signs.estimate import (
        TREATMENT_UNKNOWN,
        estimate_disease_signs,
    )
    from pyrepurpose.analysis.equivalence import classify_valid_estimates

    settings = context.settings
    tables.warn_about_unusable_terms(context.connection)
    sample = tables.read_sample(context.connection)
    signs = estimate_disease_signs(sample, settings.sign_min_cases, settings.false_discovery_rate)
    status = classify_valid_estimates(
        signs.status, signs.sign, signs.ci_low, signs.ci_high, settings.equivalence_margin_sd
    )
    tables.write_disease_signs(context.connection, sample, replace(signs, status=status))

    if not signs.is_estimated.any():
        logger.warning(
            "No disease and test have enough adults and sampling units for a sign. Load more of "
            "the survey, or lower the minimum with `refresh --set sign_min_cases=N`."
        )
    if withheld_count := int((status == TREATMENT_UNKNOWN).sum()):
        logger.warning(
            f"Withheld {withheld_count} disease signs that medicines could explain. Load the "
            "prescription files (RXQ_RX) to correct for them; that of 2021-2023 has no drug names."
        )


STAGES = [
    Stage(
        "paper disease signs",
        run=_run_paper_method,
        reads=("model.rank_sum", "model.paper_disease"),
        writes=("paper.disease_sign",),
        requires=_REQUIRES_SURVEY,
        settings=("paper_p_value", "paper_min_cases"),
    ),
    Stage(
        "disease signs",
        run=_run_default_method,
        reads=(
            "model.survey_adult",
            "model.treated_result",
            "nhanes.diagnosis",
            "nhanes.lab_result",
        ),
        writes=("results.disease_sign", "results.disease_sign_detail", "results.lab_correlation"),
        requires=_REQUIRES_SURVEY,
        settings=("sign_min_cases", "false_discovery_rate", "equivalence_margin_sd"),
    ),
]
