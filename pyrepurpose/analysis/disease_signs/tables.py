"""Read the inputs of both methods, and write their disease signs."""

import logging
from functools import partial

import numpy as np

from pyrepurpose.analysis.disease_signs.estimate import DiseaseSigns
from pyrepurpose.analysis.disease_signs.rank_sum import PaperDiseaseSigns, RankSumGroups
from pyrepurpose.analysis.disease_signs.sample import (
    SurveyDesign,
    SurveySample,
    build_covariate_patterns,
)
from pyrepurpose.core.errors import InsufficientDataError, find_nearest_names
from pyrepurpose.warehouse.matrices import read_matrices
from pyrepurpose.warehouse.sql import Connection, execute, fetch_column, fetch_rows, run_script
from pyrepurpose.warehouse.tables import insert_columns

logger = logging.getLogger(__name__)

_DISEASES_QUERY = "SELECT DISTINCT disease FROM nhanes.answer_code WHERE is_case ORDER BY disease"
_LABS_QUERY = "SELECT DISTINCT lab FROM nhanes.lab_source ORDER BY lab"
_UNUSABLE_TERMS_QUERY = """
    SELECT term_type, term, variable, state FROM nhanes.term_variable
    WHERE state = 'not read' OR (state = 'absent' AND origin <> 'bundled') ORDER BY ALL"""


def read_rank_sum_groups(connection: Connection) -> RankSumGroups:
    """Read the statistics of the published method, ordered by disease and test."""
    frame = run_script(connection, "disease_signs/rank_sum_groups").df()
    if frame.empty:
        raise InsufficientDataError(
            "no participant has both one of the paper's tests and an answer about one of its "
            "diseases. Load the MCQ or DIQ file and the laboratory files of the same cycle."
        )
    return RankSumGroups(**{str(name): column.to_numpy() for name, column in frame.items()})


def write_paper_signs(
    connection: Connection, groups: RankSumGroups, signs: PaperDiseaseSigns
) -> None:
    """Fill `paper.disease_sign`."""
    columns = {
        "disease": groups.disease,
        "lab": groups.lab,
        "n_cases": groups.case_count,
        "n_controls": groups.control_count,
        "sign": signs.sign,
        "u": signs.test.u,
        "p_value": signs.test.p_value,
        "status": signs.status,
    }
    insert_columns(connection, "paper.disease_sign", columns)


def read_sample(connection: Connection) -> SurveySample:
    """Read the adults of `model.survey_adult`, with every loaded disease and test."""
    adults = execute(connection, "FROM model.survey_adult ORDER BY psu_number, seqn").fetchnumpy()
    if not len(adults["seqn"]):
        raise InsufficientDataError("the survey has no examined adults with a weight.")
    diseases = fetch_column(connection, _DISEASES_QUERY)
    labs = fetch_column(connection, _LABS_QUERY)
    if not diseases or not labs:
        raise InsufficientDataError(
            f"the survey has no {'laboratory results' if diseases else 'answers about conditions'}"
            f". Add files such as {'BIOPRO' if diseases else 'MCQ'} and run `load nhanes` again."
        )
    read_by_adult = partial(read_matrices, connection, row_keys=adults["seqn"])
    (diagnoses,) = read_by_adult(
        "SELECT seqn, disease, is_case FROM nhanes.diagnosis", column_keys=diseases
    )
    (log_ratio,) = read_by_adult(
        "SELECT seqn, lab, log_ratio FROM model.treated_result", column_keys=labs, fill_value=0
    )
    values, subsample_weights = read_by_adult(
        "SELECT seqn, lab_number, calibrated_value, subsample_weight FROM nhanes.lab_result",
        column_keys=np.arange(len(labs), dtype=np.int32),
    )
    exam_weight = adults["exam_weight"]
    weights = np.where(np.isnan(subsample_weights), exam_weight[:, None], subsample_weights)
    weights[np.isnan(values)] = 0
    changes = fetch_rows(
        connection, "SELECT lab, sign(log_ratio), is_intended FROM model.treatment_change"
    )
    cycle_index = np.unique(adults["cycle"].astype(str), return_inverse=True)[1]
    patterns, pattern_index = build_covariate_patterns(
        cycle_index, adults["ethnicity"], adults["is_female"], adults["age"]
    )
    return SurveySample(
        diseases=diseases,
        labs=labs,
        design=SurveyDesign(
            patterns, pattern_index, adults["psu_number"], adults["stratum_number"]
        ),
        cycle_index=cycle_index,
        exam_weight=exam_weight,
        has_prescriptions=adults["has_prescriptions"],
        diagnoses=diagnoses,
        values=values.copy(),  # a view would keep `subsample_weights` in memory
        weights=weights,
        log_ratio=log_ratio,
        is_drug_affected=np.isin(labs, [lab for lab, sign, _ in changes if sign]),
        is_treatment_target={
            direction: np.isin(
                labs,
                [lab for lab, sign, is_intended in changes if is_intended and sign == direction],
            )
            for direction in (-1, 1)
        },
    )


def write_disease_signs(connection: Connection, sample: SurveySample, signs: DiseaseSigns) -> None:
    """Fill `results.disease_sign`, `results.disease_sign_detail` and `results.lab_correlation`."""
    labs, lab_count = sample.labs, len(sample.labs)
    disease_keys, lab_keys = np.meshgrid(sample.diseases, labs, indexing="ij")
    sign_matrices = {
        "disease": disease_keys,
        "lab": lab_keys,
        "sign": signs.sign,
        "effect": signs.effect,
        "std_error": signs.std_error,
        "ci_low": signs.ci_low,
        "ci_high": signs.ci_high,
        "p_value": signs.p_value,
        "q_value": signs.q_value,
        "n_cases": signs.case_count,
        "n_controls": signs.control_count,
        "status": signs.status,
    }
    sign_columns = {name: matrix.ravel() for name, matrix in sign_matrices.items()}
    insert_columns(connection, "results.disease_sign", sign_columns)

    detail_matrices = {
        "disease": disease_keys,
        "lab": lab_keys,
        "difference": signs.difference,
        "lab_sd": signs.lab_sd,
        "measured_effect": signs.measured_effect,
        "effect_if_drugs_weak": signs.effect_if_drugs_weak,
        "effect_if_drugs_strong": signs.effect_if_drugs_strong,
        "degrees_of_freedom": signs.degrees_of_freedom,
    }
    detail_columns = {name: matrix[signs.is_estimated] for name, matrix in detail_matrices.items()}
    insert_columns(connection, "results.disease_sign_detail", detail_columns)

    correlation_columns = {
        "lab": np.repeat(labs, lab_count),
        "other_lab": np.tile(labs, lab_count),
        "correlation": signs.lab_correlation.ravel(),
    }
    insert_columns(connection, "results.lab_correlation", correlation_columns)


def warn_about_unusable_terms(connection: Connection) -> None:
    """Log each added test or condition that is absent from the results because it has no data."""
    for term_type, term, variable, state in fetch_rows(connection, _UNUSABLE_TERMS_QUERY):
        if state == "not read":
            problem = "was not read with the survey. Run `load nhanes DIR` again."
        else:
            query = "SELECT DISTINCT variable FROM nhanes.file_variable"
            nearest_names = find_nearest_names(
                variable, fetch_column(connection, query), limit=3, min_similarity=0.6
            )
            problem = (
                "has no values in the survey "
                f"(nearest names: {', '.join(nearest_names) or 'none'}). "
                "Correct it, or add its file and run `load nhanes DIR` again."
            )
        logger.warning(f"The {term_type} '{term}' names {variable}, which {problem}")
