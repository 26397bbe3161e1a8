"""Read the inputs of the laboratory score, and write the scores and their terms."""

from dataclasses import dataclass

import numpy as np

from pyrepurpose.analysis.lab_score.score import LabScores, StandardizedEffects
from pyrepurpose.core.errors import InsufficientDataError
from pyrepurpose.core.estimates import Z_95
from pyrepurpose.core.typing import BoolArray, FloatArray
from pyrepurpose.warehouse.matrices import read_matrices
from pyrepurpose.warehouse.sql import Connection, execute, fetch_column, run_script
from pyrepurpose.warehouse.tables import insert_columns

# A test with no drug estimate is excluded, since it would reduce the weights of correlated tests.
_LABS_QUERY = "SELECT lab FROM model.drug_shift INTERSECT SELECT lab FROM results.disease_sign"
_DRUG_EFFECTS_QUERY = "SELECT drug, lab, sign, size, std_error FROM model.drug_shift"
_DISEASE_EFFECTS_QUERY = "SELECT disease, lab, sign, size, std_error FROM model.disease_shift"
_CORRELATION_QUERY = "SELECT lab, other_lab, correlation FROM results.lab_correlation"
_TARGETS_QUERY = "SELECT lab FROM model.treatment_change WHERE is_intended"


@dataclass(frozen=True)
class LabScoreInputs:
    """The array arguments of `compute_lab_scores`, and the sorted keys of their axes."""

    drugs: list[str]
    diseases: list[str]
    labs: list[str]
    drug_effects: StandardizedEffects
    disease_effects: StandardizedEffects
    correlation: FloatArray
    is_treatment_target: BoolArray


def read_inputs(connection: Connection) -> LabScoreInputs:
    """Read the effects of every drug, and of every disease that has a valid estimate."""
    labs = sorted(fetch_column(connection, _LABS_QUERY))
    drugs = sorted(fetch_column(connection, "SELECT DISTINCT drug FROM results.drug_effect"))
    diseases = sorted(fetch_column(connection, "SELECT DISTINCT disease FROM model.disease_shift"))
    if not diseases:
        raise InsufficientDataError("no disease has enough cases for a sign")
    (correlation,) = read_matrices(connection, _CORRELATION_QUERY, labs, labs, fill_value=0)
    np.fill_diagonal(correlation, 1)
    return LabScoreInputs(
        drugs=drugs,
        diseases=diseases,
        labs=labs,
        drug_effects=_read_effects(connection, _DRUG_EFFECTS_QUERY, drugs, labs),
        disease_effects=_read_effects(connection, _DISEASE_EFFECTS_QUERY, diseases, labs),
        correlation=correlation,
        is_treatment_target=np.isin(labs, fetch_column(connection, _TARGETS_QUERY)),
    )


def write_scores(connection: Connection, inputs: LabScoreInputs, scores: LabScores) -> None:
    """Fill `results.lab_score_term` with the nonzero terms, and `results.lab_score`."""
    drugs, diseases, labs = (
        np.array(keys, dtype=object) for keys in (inputs.drugs, inputs.diseases, inputs.labs)
    )
    drug_index, lab_index = np.nonzero(scores.drug_shift)
    disease_index, cell_index = np.nonzero(scores.disease_shift[:, lab_index])
    drug_index, lab_index = drug_index[cell_index], lab_index[cell_index]
    factors = {
        "weight": scores.weight[disease_index, lab_index],
        "disease_shift": scores.disease_shift[disease_index, lab_index],
        "drug_shift": scores.drug_shift[drug_index, lab_index],
    }
    term_columns = {
        "drug": drugs[drug_index],
        "disease": diseases[disease_index],
        "lab": labs[lab_index],
        **factors,
        "contribution": -np.prod(list(factors.values()), axis=0),
    }
    insert_columns(connection, "results.lab_score_term", term_columns)

    margin = Z_95 * scores.std_error
    score_columns = {
        "drug": np.repeat(drugs, len(diseases)),
        "disease": np.tile(diseases, len(drugs)),
        "score": scores.score.ravel(),
        "ci_low": (scores.score - margin).ravel(),
        "ci_high": (scores.score + margin).ravel(),
    }
    execute(connection, "CREATE OR REPLACE TEMP TABLE new_score AS FROM results.lab_score LIMIT 0")
    insert_columns(connection, "new_score", score_columns)
    run_script(connection, "lab_score/store_lab_score")


def _read_effects(
    connection: Connection, query: str, keys: list[str], labs: list[str]
) -> StandardizedEffects:
    sign, size, std_error = read_matrices(connection, query, keys, labs)
    return StandardizedEffects(np.nan_to_num(sign), size, std_error)
