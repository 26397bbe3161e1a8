"""The stages that compute the published score and the default laboratory score."""

from pyrepurpose.warehouse.stage import Stage, StageContext

_NO_SIGNS = "there are no disease signs; run `load nhanes`"
_NO_EFFECTS = "there are no drug effects; run `load ehr` or `load effects`"


def _run_lab_score(context: StageContext) -> None:
    from pyrepurpose.analysis.lab_score import tables
    from pyrepurpose.analysis.lab_score.score import compute_lab_scores

    inputs = tables.read_inputs(context.connection)
    scores = compute_lab_scores(
        inputs.drug_effects,
        inputs.disease_effects,
        inputs.correlation,
        inputs.is_treatment_target,
        context.settings.lab_score_discount,
    )
    tables.write_scores(context.connection, inputs, scores)


STAGES = [
    Stage(
        "paper score",
        materializes={"paper.score": "model.paper_score"},
        requires={"paper.disease_sign": _NO_SIGNS, "paper.drug_effect": _NO_EFFECTS},
    ),
    Stage(
        "laboratory score",
        run=_run_lab_score,
        reads=(
            "model.drug_shift",
            "model.disease_shift",
            "model.treatment_change",
            "results.lab_correlation",
        ),
        writes=("results.lab_score", "results.lab_score_term"),
        requires={"results.disease_sign": _NO_SIGNS, "results.drug_effect": _NO_EFFECTS},
        settings=("lab_score_discount",),
    ),
]
