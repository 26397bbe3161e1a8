"""Log the assumptions and limitations of a stored load."""

import logging

from pyrepurpose.ingest.ehr.checks import MIN_REJECTED_ROWS
from pyrepurpose.ingest.ehr.validation import EVENT_STEPS, RowOutcomes
from pyrepurpose.warehouse.settings import read_settings
from pyrepurpose.warehouse.sql import Connection, fetch_scalar, has_rows, run_script

logger = logging.getLogger(__name__)

_STEP_DESCRIPTIONS = {"labs": "laboratory results", "prescriptions": "prescriptions"}


def report_default_lengths(connection: Connection) -> None:
    """Log how many of the prescriptions that this load kept get `default_supply_days`."""
    [(default_count, kept_count)] = run_script(
        connection, "ehr/validation/count_default_lengths"
    ).fetchall()
    if kept_count:
        default_days = read_settings(connection).default_supply_days
        logger.info(
            f"{default_count:,} of {kept_count:,} prescriptions have no end or supply and get "
            f"the default length of {default_days:g} days (default_supply_days)."
        )


def warn_about_limitations(connection: Connection, outcomes: RowOutcomes) -> None:
    """Warn if the kept rows cannot give drug effects, or suggest a wrong id column or unit."""
    empty_steps = [step for step in EVENT_STEPS if not outcomes[step][None]]
    for step in empty_steps:
        logger.warning(
            f"This export has no {_STEP_DESCRIPTIONS[step]}, so it cannot give drug effects."
        )
    if not empty_steps and not has_rows(connection, "kept_patient WHERE has_labs AND has_drugs"):
        logger.warning(
            "No patient has both results and prescriptions. Check that the files format ids "
            "identically, including leading zeros."
        )
    patient_count = fetch_scalar(connection, "SELECT count(*) FROM kept_patient WHERE has_labs")
    if outcomes["labs"][None] == patient_count > MIN_REJECTED_ROWS:
        logger.warning(
            "Each patient has one result. If the id column holds row numbers, use --column."
        )
    for lab, unit in run_script(connection, "ehr/validation/find_suspect_units").fetchall():
        logger.warning(
            f"Most results of {lab} in {unit or 'no unit'} are impossible. Check the unit."
        )
