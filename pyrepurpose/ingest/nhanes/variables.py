"""Read and validate the requested variables of one survey file."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.ingest.nhanes import transport
from pyrepurpose.ingest.nhanes.files import MEDICINE_VARIABLES, REQUIRED_DEMOGRAPHICS, SurveyFile
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.table import read_table

MEDICINE = "MEDICINE"  # the frame's column for the file's `medicine_variable`
VALUE_TOLERANCE = 1e-6  # relative, between copies of a file: conversion to CSV rounds values
_OPTIONAL_DEMOGRAPHICS = ("SDDSRVYR", "RIDRETH1", "RIDEXPRG")
_INTEGER_VARIABLES = ("SEQN", "SDMVSTRA", "SDMVPSU", *_OPTIONAL_DEMOGRAPHICS)
_EXAM_WEIGHTS = ("WTMEC2YR", "WTMECPRP")
_FASTING_WEIGHTS = ("WTSAF2YR", "WTSAFPRP")
_FASTING_TABLES = ("LAB13AM", "L13AM", "TRIGLY")
_MAX_MISSING_TRAILING_ROWS = 100
_EXPORT_HINT = "Export it again with all of CDC's columns, or use `pyrepurpose fetch nhanes`."

type SurveyFrame = tuple[SurveyFile, pd.DataFrame]  # a file and its `read_variables`


def read_variables(
    file: SurveyFile,
    requested_variables: Collection[str],
    drop_counts: Counter[str],
    limits: ResourceLimits,
) -> pd.DataFrame | None:
    """Read the requested variables of `file`, and its weights, demographics and medicines.

    Args:
        file: The header of the file.
        requested_variables: The variables of all known tests and questions.
        drop_counts: Incremented by the number of dropped rows, by reason.
        limits: The threads and memory for parsing numbers.

    Returns:
        A frame indexed by SEQN, which is unique unless there is a `MEDICINE` column. None if the
        file has no requested variable, demographics or medicines.
    """
    _validate_columns(file, requested_variables)
    variables = [
        name for name in file.column_names if name in requested_variables and name != "SEQN"
    ]
    if file.is_demographics:
        demographics = (*REQUIRED_DEMOGRAPHICS, *_OPTIONAL_DEMOGRAPHICS)
        variables += [name for name in demographics if name in file.column_names]
    if not variables and not file.medicine_variable:
        return None
    variables = list(dict.fromkeys(["SEQN", *variables, *file.weight_variables]))
    if file.is_transport:
        frame = _read_transport_file(file, variables)
    else:
        frame = _read_table_file(file, variables, drop_counts, limits)
    for variable in variables:
        frame[variable] = _clean_numbers(file, variable, frame[variable])
    drop_counts["no participant number"] += int(frame["SEQN"].isna().sum())
    frame = frame.dropna(subset="SEQN").astype({"SEQN": np.int64})
    if not file.medicine_variable and frame["SEQN"].duplicated().any():
        drop_counts["a repeated row"] += int(frame.duplicated().sum())
        frame = frame.drop_duplicates()
        if (is_conflict := frame["SEQN"].duplicated()).any():
            raise UserError(
                f"{file.path}, row {is_conflict.idxmax() + 1}: this participant (SEQN) has an "
                "earlier row with different values. Keep one row for each participant."
            )
    return frame.set_index("SEQN")


def validate_trailing_rows(file: SurveyFile, file_seqns: pd.Index, cycle_seqns: pd.Index) -> None:
    """Raise `UserError` if a transport file is truncated at a row and record boundary.

    Only the missing participants reveal that. CDC sorts rows by SEQN and samples independently of
    it, so `file_seqns` should cover the end of `cycle_seqns` at the same rate as the rest.
    """
    if file.is_transport and file.standard_table:
        trailing_count = int((cycle_seqns > file_seqns.max()).sum())
        coverage = file_seqns.nunique() / (len(cycle_seqns) - trailing_count)
        is_implausible = trailing_count * coverage > _MAX_MISSING_TRAILING_ROWS
        if is_implausible and not transport.has_trailing_padding(file.path):
            raise UserError(
                f"{file.path} is truncated: it has no row for any of its cycle's last "
                f"{trailing_count:,} participants. {transport.DOWNLOAD_HINT}"
            )


def _validate_columns(file: SurveyFile, requested_variables: Collection[str]) -> None:
    table, variables = file.standard_table, file.column_names.keys()
    requirements: list[Collection[str]] = [["SEQN"]]  # the file needs one variable of each
    if file.is_demographics:
        requirements += [*([name] for name in REQUIRED_DEMOGRAPHICS), _EXAM_WEIGHTS]
    elif table == "RXQ_RX":
        # Without its cycle suffix, this may be the file of a cycle that has no medicine names.
        requirements += [] if "RXQ033" in variables else [MEDICINE_VARIABLES]
    elif table in _FASTING_TABLES and not file.weight_variables:
        requirements += [_FASTING_WEIGHTS]
    if missing := [" or ".join(names) for names in requirements if variables.isdisjoint(names)]:
        raise UserError(f"{file.path} has no column {'; '.join(missing)}. {_EXPORT_HINT}")
    if table not in (None, "DEMO", "RXQ_RX") and variables.isdisjoint(requested_variables):
        examples = sorted(name for name in requested_variables if name.startswith(file.name[:3]))
        example = f", such as {examples[0]}" if examples else ""
        raise UserError(
            f"{file.path} has no column of a known test or question{example}. {_EXPORT_HINT}"
        )


def _read_transport_file(file: SurveyFile, variables: list[str]) -> pd.DataFrame:
    column_names = {variable: file.column_names[variable] for variable in variables}
    if file.medicine_variable:
        column_names[MEDICINE] = file.column_names[file.medicine_variable]
    columns = transport.read_columns(file.path, list(column_names.values()))
    return pd.DataFrame({variable: columns[name] for variable, name in column_names.items()})


def _read_table_file(
    file: SurveyFile, variables: list[str], drop_counts: Counter[str], limits: ResourceLimits
) -> pd.DataFrame:
    names = [*variables, *filter(None, [file.medicine_variable])]
    table = read_table(file.path, [ColumnSpec(name) for name in names], quiet=True, limits=limits)
    drop_counts.update(table.skipped)
    if not len(table):
        raise UserError(f"{file.path} has a header but no rows. Export it again.")
    try:
        frame = pd.DataFrame(table.parse_matrix(variables), columns=variables)
    except UserError as error:
        raise UserError(f"{error} Answers must be CDC's numeric codes, not labels.") from None
    if file.medicine_variable:
        frame[MEDICINE] = table.get_texts(file.medicine_variable)
    return frame


def _clean_numbers(file: SurveyFile, variable: str, column: pd.Series) -> np.ndarray:
    """Return `column` with exact zeros restored. Raise `UserError` for text or invalid values."""
    if column.dtype != np.float64:
        raise UserError(
            f"{file.path}, column {variable}: it contains text, but a test or question must be "
            "numeric. Use CDC's original file, or name another variable."
        )
    values = column.to_numpy()
    # Some converters write CDC's zero as 5.4e-79, which would make a weight of 0 positive.
    values = np.where(np.abs(values) < 1e-70, 0, values)
    if variable in _INTEGER_VARIABLES:
        expected = "integer"
        is_invalid = (values < 0) | (values >= 2**31) | (values > np.floor(values))
    elif variable in file.weight_variables:
        expected, is_invalid = "weight", (values < 0) | (values > 1e12)
    else:
        expected, is_invalid = "result or code", np.abs(values) > 1e15
    if is_invalid.any():
        raise UserError(
            f"{file.path}, row {is_invalid.argmax() + 1}, column {variable}: the value is not a "
            f"valid NHANES {expected}. Export or download the file again."
        )
    return values
