"""Partition the survey's files by cycle, and select one source for each variable and cycle."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.nhanes.cycles import read_cycles
from pyrepurpose.ingest.nhanes.files import SurveyFile
from pyrepurpose.ingest.nhanes.variables import (
    MEDICINE,
    VALUE_TOLERANCE,
    SurveyFrame,
    validate_trailing_rows,
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class CyclePartition:
    """The rows of `file` that belong to `cycle`, indexed by SEQN."""

    file: SurveyFile
    cycle: str
    frame: pd.DataFrame


type VariableSources = dict[tuple[str, str], CyclePartition]  # by (cycle, variable)


def partition_by_cycle(
    frames: Iterable[SurveyFrame], cycle_by_seqn: pd.Series, drop_counts: Counter[str]
) -> list[CyclePartition]:
    """Split `frames` by `cycle_by_seqn`, and add the rows of unknown SEQN to `drop_counts`.

    SEQN is unique across cycles, so the name and location of a file are irrelevant.
    """
    cycle_by_seqn = cycle_by_seqn.astype("category")
    partitions, orphan_files = [], []
    for file, frame in frames:
        row_cycles = cycle_by_seqn.reindex(frame.index).array
        for cycle, rows in frame.groupby(row_cycles, observed=True):
            validate_trailing_rows(file, rows.index, cycle_by_seqn.index[cycle_by_seqn == cycle])
            partitions.append(CyclePartition(file, str(cycle), rows))
        if orphan_count := int(row_cycles.isna().sum()):
            drop_counts["the participant is in no demographics file"] += orphan_count
            orphan_files.append(file.name)
    if orphan_files:
        logger.warning(
            f"The demographics (DEMO) file for {', '.join(orphan_files)} is missing or truncated."
        )
    return partitions


def select_sources(
    partitions: Iterable[CyclePartition], requested_variables: Collection[str]
) -> VariableSources:
    """Select the partition to store for each cycle and requested variable, and for `MEDICINE`.

    The preference is for a standard file, then for the most values, then for a transport file.
    Raises `UserError` if another copy of the selected file has different values.
    """
    candidates_by_key: dict[tuple[str, str], list[CyclePartition]] = defaultdict(list)
    for partition in partitions:
        for variable, value_count in partition.frame.count().items():
            if value_count and (variable in requested_variables or variable == MEDICINE):
                candidates_by_key[partition.cycle, str(variable)].append(partition)
    sources = {}
    for (cycle, variable), candidates in sorted(candidates_by_key.items()):
        sources[cycle, variable] = selected = max(
            candidates,
            key=lambda partition: (
                partition.file.standard_table is not None,
                partition.frame[variable].count(),
                partition.file.is_transport,
            ),
        )
        for other in candidates:
            is_copy = other is not selected and other.file.name == selected.file.name
            if is_copy and variable != MEDICINE:
                _validate_copy(selected, other, variable)
    return sources


def find_redundant_cycles(loaded_cycles: set[str], sources: VariableSources) -> dict[str, str]:
    """Of two loaded cycles that share participants, map the one with fewer values to a reason."""
    value_counts: Counter[str] = Counter()
    for (cycle, variable), partition in sources.items():
        value_counts[cycle] += partition.frame[variable].count()
    reasons = {}
    for cycle in sorted(loaded_cycles):
        if (superset := read_cycles()[cycle].part_of) in loaded_cycles:
            smaller, larger = sorted([cycle, superset], key=lambda name: value_counts[name])
            reasons[smaller] = f"{smaller} shares its people with {larger}, which has more data"
    return reasons


def _validate_copy(original: CyclePartition, copy: CyclePartition, variable: str) -> None:
    original_values, copy_values = (
        original.frame[variable].dropna().align(copy.frame[variable].dropna(), join="inner")
    )
    if not np.allclose(original_values, copy_values, rtol=VALUE_TOLERANCE):
        raise UserError(
            f"{original.file.path} and {copy.file.path} give the same participants different "
            f"values of {variable}. Move one of them out of the directory."
        )
