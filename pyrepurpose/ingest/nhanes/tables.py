"""Write the tables of the schema `nhanes` that a load fills."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from pyrepurpose.ingest.nhanes.cycles import read_cycles
from pyrepurpose.ingest.nhanes.files import SurveyFile
from pyrepurpose.ingest.nhanes.participants import compute_pooled_weight
from pyrepurpose.ingest.nhanes.sources import VariableSources
from pyrepurpose.ingest.nhanes.variables import MEDICINE
from pyrepurpose.warehouse.sql import Connection, Sql, execute
from pyrepurpose.warehouse.tables import insert_columns, insert_rows

_SURVEY_TABLES = ("participant", "file_variable", "cycle_variable", "response", "prescription")
_MISSING_MEDICINE_CODES = ("", "na", "55555", "77777", "99999")  # unknown, refused, don't know


def delete_survey(connection: Connection) -> None:
    """Delete every loaded row. The terms, such as questions and drug classes, remain."""
    for table in _SURVEY_TABLES:
        execute(connection, "DELETE FROM nhanes.$table", table=Sql(table))


def store_participants(connection: Connection, participants: pd.DataFrame) -> None:
    """Fill `nhanes.participant` with the result of `build_participants`."""
    columns = {"seqn": participants.index, **dict(participants.items())}
    insert_columns(connection, "nhanes.participant", columns)


def store_file_variables(
    connection: Connection, files: Sequence[SurveyFile], requested_variables: Collection[str]
) -> None:
    """Fill `nhanes.file_variable` with every variable of `files`, requested or not."""
    rows = []
    for file in files:
        path = str(file.path.absolute())
        rows += [
            (path, variable, label, variable in requested_variables)
            for variable, label in file.labels.items()
        ]
    frame = pd.DataFrame(rows, columns=["path", "variable", "label", "was_read"])
    insert_columns(connection, "nhanes.file_variable", dict(frame.items()))


def store_responses(
    connection: Connection, sources: VariableSources, loaded_cycles: Collection[str]
) -> None:
    """Fill `nhanes.cycle_variable`, and `nhanes.response` with the non-missing values."""
    subsample_weights = {
        source: compute_pooled_weight(
            source.frame, source.file.weight_variables, read_cycles()[source.cycle], loaded_cycles
        )
        for source in set(sources.values())
        if not source.file.is_demographics
    }
    keys = sorted((variable, cycle) for cycle, variable in sources if variable != MEDICINE)
    blocks, variable_rows = [], []
    for variable_id, (variable, cycle) in enumerate(keys):
        source = sources[cycle, variable]
        values, weights = source.frame[variable].to_numpy(), subsample_weights.get(source)
        block = (
            np.full(len(values), variable_id),
            source.frame.index.to_numpy(),
            values,
            np.full(len(values), np.nan) if weights is None else weights.to_numpy(),
        )
        blocks.append([column[~np.isnan(values)] for column in block])
        variable_rows.append((variable_id, cycle, variable, source.file.name))
    column_names = ("variable_id", "seqn", "value", "subsample_weight")
    columns = map(np.concatenate, zip(*blocks, strict=True))
    insert_columns(connection, "nhanes.response", dict(zip(column_names, columns, strict=True)))
    insert_rows(connection, "nhanes.cycle_variable", variable_rows)


def store_prescriptions(connection: Connection, sources: VariableSources) -> int:
    """Fill `nhanes.prescription`. Returns the number of rows dropped for lack of a medicine."""
    dropped_count = 0
    for (_, variable), source in sources.items():
        if variable == MEDICINE:
            names = source.frame[MEDICINE].astype("string").fillna("").str.strip().str.lower()
            medicines = names[~names.isin(_MISSING_MEDICINE_CODES)]
            columns = {"seqn": medicines.index, "medicine": medicines}
            insert_columns(connection, "nhanes.prescription", columns)
            dropped_count += len(names) - len(medicines)
    return dropped_count
