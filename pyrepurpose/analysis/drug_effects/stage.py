"""The stages that estimate drug effects, compare them with controls, and calibrate them."""

import logging
from dataclasses import fields

from pyrepurpose.core.errors import InsufficientDataError
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.settings.diagnostics import DiagnosticThresholds
from pyrepurpose.warehouse.sql import has_rows, run_script
from pyrepurpose.warehouse.stage import Stage, StageContext

logger = logging.getLogger(__name__)

# The kind of the Spark engine's rows in `meta.attrition` and `meta.unmapped`.
SPARK_LOAD_KIND = "records on spark"
_REQUIRES_EFFECTS = {
    "results.drug_effect": "there are no drug effects; run `load ehr` or `load effects`"
}


def _run_drug_effects(context: StageContext) -> None:
    """Fit the loaded records or, without any, copy the loaded effects."""
    connection = context.connection
    Load(connection, SPARK_LOAD_KIND, limits=context.limits).delete_metadata()
    has_results = has_rows(connection, "ehr.lab_result")
    has_prescriptions = has_rows(connection, "ehr.prescription")
    has_loaded_effects = has_rows(connection, "model.loaded_effect")
    if has_results and has_prescriptions:
        from pyrepurpose.analysis.drug_effects.estimate import estimate_effects
        from pyrepurpose.analysis.drug_effects.local import LocalRecords

        if has_loaded_effects:
            logger.warning(
                "Drug effects come from the loaded records; the loaded effects are not used."
            )
        estimate_effects(context, LocalRecords(connection, context.limits))
    elif has_loaded_effects:
        run_script(connection, "drug_effects/copy_loaded_effects")
    elif has_results or has_prescriptions:
        missing_records = "prescriptions" if has_results else "laboratory results"
        raise InsufficientDataError(f"the loaded records have no {missing_records}")
    else:
        raise InsufficientDataError("no drug data are loaded; run `load ehr` or `load effects`")


# `spark.stage` declares a variant with the same name. The setting `engine` selects one of them,
# and is in the fingerprint, so changing it makes the results stale.
DRUG_EFFECTS_STAGE = Stage(
    name="drug effects",
    run=_run_drug_effects,
    reads=(
        "model.demeaned_result",
        "model.draw_timing",
        "model.patient_fold",
        "model.drug_count",
        "model.result_count",
        "vocab.lab",
        "model.loaded_effect",
        "model.loaded_paper_effect",
        "model.loaded_drug_use",
    ),
    writes=(
        "paper.drug_effect",
        "results.drug_effect",
        "results.drug_effect_course",
        "results.drug_effect_diagnostic",
        "results.drug_effect_sensitivity",
        "results.drug_use",
        "results.lab_fit",
    ),
    settings=(
        "adjacent_differences",
        "adjacent_max_days",
        "engine",
        "equivalence_margin_sd",
        "false_discovery_rate",
        "lag_days",
        "lag_tests",
        "min_effect_sd",
        "min_patients_per_drug",
        "paper_p_value",
        "pre_start_days",
        *(field.name for field in fields(DiagnosticThresholds)),
    ),
    engine="local",
)


def _run_calibration(context: StageContext) -> None:
    """Calibrate every p-value against the estimates of the negative controls."""
    from pyrepurpose.analysis.drug_effects.calibration import calibrate_p_values
    from pyrepurpose.analysis.drug_effects.calibration_tables import (
        read_standardized_effects,
        write_calibration,
    )

    pairs = read_standardized_effects(context.connection)
    is_control, min_count = pairs["is_negative_control"], context.settings.min_negative_controls
    if (control_count := is_control.sum()) < min_count:
        raise InsufficientDataError(
            f"{control_count} negative controls have an estimate with an interval, and "
            f"calibrating needs {min_count}; `load controls` adds your own"
        )
    null, p_values = calibrate_p_values(pairs["effect"], pairs["std_error"], is_control)
    write_calibration(context.connection, pairs, null, p_values)


STAGES = [
    DRUG_EFFECTS_STAGE,
    Stage(
        name="controls",
        materializes={"results.control_pair": "model.control_outcome"},
        requires=_REQUIRES_EFFECTS,
        command="evaluate",
    ),
    Stage(
        name="calibration",
        run=_run_calibration,
        reads=("model.standardised_effect",),
        writes=("results.calibration", "results.calibrated_effect"),
        requires=_REQUIRES_EFFECTS,
        settings=("min_negative_controls",),
        command="evaluate",
    ),
]
