"""Each participant's cycle, sampling design and pooled weight."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.nhanes.cycles import Cycle, read_cycles
from pyrepurpose.ingest.nhanes.files import WEIGHT_PATTERN, SurveyFile
from pyrepurpose.ingest.nhanes.variables import VALUE_TOLERANCE, SurveyFrame

_COMPARED_COLUMNS = ["age", "stratum", "psu", "exam_weight"]


def build_participants(demographics: Sequence[SurveyFrame]) -> pd.DataFrame:
    """Return the rows of `nhanes.participant`, indexed and sorted by SEQN.

    A participant may occur in several of the `demographics` files if they agree.
    """
    frames = [
        (file, frame.assign(cycle=_detect_cycle(file, frame))) for file, frame in demographics
    ]
    loaded_cycles = {name for _, frame in frames for name in frame["cycle"].unique()}
    cycle_frames = [
        _normalize_demographics(file, rows, read_cycles()[str(name)], loaded_cycles)
        for file, frame in frames
        for name, rows in frame.groupby("cycle")
    ]
    if not cycle_frames:
        raise UserError(f"{frames[0][0].path} has no participant numbers (SEQN). Export it again.")
    all_rows = pd.concat(cycle_frames)
    participants = all_rows[~all_rows.index.duplicated()]
    first_rows = participants.loc[all_rows.index]
    is_consistent = np.isclose(
        all_rows[_COMPARED_COLUMNS],
        first_rows[_COMPARED_COLUMNS],
        rtol=VALUE_TOLERANCE,
        equal_nan=True,
    ).all(axis=1)
    is_consistent &= all_rows["cycle"].to_numpy() == first_rows["cycle"].to_numpy()
    if not is_consistent.all():
        index = is_consistent.argmin()
        raise UserError(
            f"{first_rows['path'].iloc[index]} and {all_rows['path'].iloc[index]} describe the "
            "same participants (SEQN) differently. Move one of them out of the directory."
        )
    return participants.drop(columns="path").sort_index()


def compute_pooled_weight(
    frame: pd.DataFrame,
    weight_variables: Sequence[str],
    cycle: Cycle,
    loaded_cycles: Collection[str],
) -> pd.Series | None:
    """Apply CDC's rule for pooling cycles: multiply a weight by the years that it represents.

    Args:
        frame: The rows of one file in `cycle`.
        weight_variables: The candidate columns of `frame`, in order of preference.
        cycle: The cycle of the rows.
        loaded_cycles: If it has `cycle.pooled_with`, a four-year weight is preferred.

    Returns:
        Each row's weight, with 0 for a missing one. None if every candidate column is empty.
    """
    spans = {
        name: match["span"]
        for name in weight_variables
        if (match := WEIGHT_PATTERN.fullmatch(name)) and frame[name].notna().any()
    }
    four_year_weights = [name for name, span in spans.items() if span.startswith("4")]
    cycle_weights = [name for name in spans if name not in four_year_weights]
    if four_year_weights and (cycle.pooled_with in loaded_cycles or not cycle_weights):
        return frame[four_year_weights[0]].fillna(0) * 4
    return frame[cycle_weights[0]].fillna(0) * cycle.years if cycle_weights else None


def _detect_cycle(file: SurveyFile, frame: pd.DataFrame) -> pd.Series | str:
    """Return the cycle from the file name, else from each row's SDDSRVYR, else from the path."""
    cycles = read_cycles()
    for cycle in cycles.values():
        if file.name == cycle.pattern.format("DEMO") != "DEMO":
            return cycle.name
    cycle_list = ", ".join(cycles)
    if "SDDSRVYR" in frame:
        names = frame["SDDSRVYR"].map({cycle.release: name for name, cycle in cycles.items()})
        if names.isna().any():
            raise UserError(
                f"{file.path}, column SDDSRVYR: not the number of a known cycle ({cycle_list}). "
                "Move the file out of the directory, or upgrade pyrepurpose."
            )
        return names
    for directory in file.path.parents:
        if directory.name in cycles:
            return directory.name
    if file.name == "DEMO":  # the first cycle's files have no suffix
        return next(iter(cycles))
    raise UserError(
        f"{file.path} has no column SDDSRVYR, and its name does not identify a cycle. Give it "
        f"CDC's name, such as DEMO_I, or move it to a directory named for its cycle ({cycle_list})."
    )


def _normalize_demographics(
    file: SurveyFile, frame: pd.DataFrame, cycle: Cycle, loaded_cycles: Collection[str]
) -> pd.DataFrame:
    missing = pd.Series(np.nan, frame.index)
    exam_weights = [name for name in file.weight_variables if name.startswith("WTMEC")]
    weight = compute_pooled_weight(frame, exam_weights, cycle, loaded_cycles)
    return pd.DataFrame(
        {
            "cycle": cycle.name,
            "age": frame["RIDAGEYR"],
            "sex": frame["RIAGENDR"].map({1: "male", 2: "female"}).astype("string"),
            "ethnicity": frame.get("RIDRETH1", missing),
            "is_pregnant": frame.get("RIDEXPRG", missing) == 1,
            "stratum": frame["SDMVSTRA"],
            "psu": frame["SDMVPSU"],
            "exam_weight": missing if weight is None else weight,
            "path": str(file.path),
        }
    )
