"""`load nhanes`: from CDC's files to the normalized tables."""

import hashlib
import logging
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.core.progress import show_progress_bar
from pyrepurpose.ingest.nhanes import tables
from pyrepurpose.ingest.nhanes.files import SurveyFile, find_files, read_header
from pyrepurpose.ingest.nhanes.participants import build_participants
from pyrepurpose.ingest.nhanes.sources import (
    find_redundant_cycles,
    partition_by_cycle,
    select_sources,
)
from pyrepurpose.ingest.nhanes.variables import MEDICINE, SurveyFrame, read_variables
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import Connection, fetch_column, fetch_rows, has_rows

logger = logging.getLogger(__name__)

KIND = "nhanes"
_UNUSED_FILE_REASON = "another file has the same variables, or they are empty"


def load_nhanes(load: Load, directory: Path) -> None:
    """Replace the stored survey by the files under `directory`."""
    _load_files(load, find_files(directory), directory)


def unload_nhanes(load: Load) -> None:
    """Delete the stored survey."""
    tables.delete_survey(load.connection)


def read_added_variables(
    connection: Connection,
    limits: ResourceLimits,
) -> None:
    """Reload the survey if a term added since its load names a variable that was not read.

    If a file has moved or changed since the load, this only logs a warning.
    """
    if not has_rows(connection, "nhanes.term_variable WHERE state = 'not read'"):
        return
    query = "SELECT DISTINCT path FROM nhanes.file_variable"
    paths = [Path(path) for path in fetch_column(connection, query)]
    if not all(path.is_file() for path in paths) or _has_modified_file(connection):
        logger.warning(
            "The new rows name survey variables that were not loaded, and the survey's files have "
            "moved or changed since. Run `pyrepurpose load nhanes DIR` again to read them."
        )
        return
    logger.info("Reading the survey's files again for the new variables.")
    load = Load(connection, KIND, limits=limits)
    load.delete_metadata()
    _load_files(load, sorted(paths), paths[0].parent)


def _has_modified_file(connection: Connection) -> bool:
    query = "SELECT path, sha256 FROM meta.input_file WHERE kind = $kind"
    for path, stored_digest in fetch_rows(connection, query, kind=KIND):
        with Path(path).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != stored_digest:
                return True
    return False


def _load_files(load: Load, paths: Sequence[Path], directory: Path) -> None:
    """Load `paths`. `directory` is used in error messages only."""
    connection = load.connection
    requested_variables = set(fetch_column(connection, "SELECT variable FROM nhanes.term_variable"))
    drop_counts: Counter[str] = Counter()
    files, frames = _read_files(paths, requested_variables, drop_counts, load.limits)
    demographics = [(file, frame) for file, frame in frames if file.is_demographics]
    fetch_command = f"`pyrepurpose fetch nhanes {directory}`"
    if not demographics:
        raise UserError(
            f"{directory} has no demographics file (DEMO, DEMO_B, ... P_DEMO), which gives each "
            f"participant's cycle, age and weight. Add it, or run {fetch_command}."
        )
    participants = build_participants(demographics)
    partitions = partition_by_cycle(frames, participants["cycle"], drop_counts)
    sources = select_sources(partitions, requested_variables)
    redundant_cycles = find_redundant_cycles(set(participants["cycle"]), sources)
    sources = {key: item for key, item in sources.items() if item.cycle not in redundant_cycles}
    participants = participants[~participants["cycle"].isin(redundant_cycles)]
    if all(variable == MEDICINE for _, variable in sources):
        raise UserError(
            f"{directory} has no results or answers for the participants of its demographics "
            f"files. Add files such as BIOPRO and MCQ of the same cycle, or run {fetch_command}."
        )

    tables.delete_survey(connection)
    tables.store_participants(connection, participants)
    tables.store_file_variables(connection, files, requested_variables)
    tables.store_responses(connection, sources, set(participants["cycle"]))
    drop_counts["names no medicine"] = tables.store_prescriptions(connection, sources)

    kept_count = len(participants) - drop_counts["names no medicine"]
    used_partitions = set(sources.values())
    for partition in partitions:
        if partition.cycle in redundant_cycles:
            drop_counts[redundant_cycles[partition.cycle]] += len(partition.frame)
        elif partition.file.is_demographics or partition not in used_partitions:
            drop_counts[_UNUSED_FILE_REASON] += len(partition.frame)
        else:
            kept_count += len(partition.frame)
    drop_counts[_UNUSED_FILE_REASON] -= len(participants)  # one demographics row each is kept
    load.record_files(file.path for file, _ in frames)
    load.record_attrition("survey rows", kept_count, drop_counts)
    _log_cycles(connection)


def _read_files(
    paths: Sequence[Path],
    requested_variables: Collection[str],
    drop_counts: Counter[str],
    limits: ResourceLimits,
) -> tuple[list[SurveyFile], list[SurveyFrame]]:
    """Return the header of every survey file, and the rows of those that have relevant data."""
    files, frames = [], []
    with show_progress_bar("Reading the survey", len(paths)) as advance:
        for path in paths:
            file = read_header(path)
            if file and file.is_second_exam:
                logger.warning(
                    f"Skipped {path.name}: a second examination of the same participants."
                )
            elif file:
                files.append(file)
                frame = read_variables(file, requested_variables, drop_counts, limits)
                if frame is not None:
                    frames.append((file, frame))
            advance(1)
    return files, frames


def _log_cycles(connection: Connection) -> None:
    for cycle, participant_count, lab_count, disease_count, has_prescriptions in fetch_rows(
        connection, "FROM nhanes.cycle ORDER BY cycle"
    ):
        suffix = "" if has_prescriptions else ", no prescriptions"
        logger.info(
            f"{cycle}: {participant_count:,} participants, {lab_count} tests, "
            f"{disease_count} conditions{suffix}"
        )
