"""Prevent one patient from being counted twice through two exports."""

import logging

from pyrepurpose.core.errors import UserError
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import execute, fetch_rows, has_rows, read_sql_script
from pyrepurpose.warehouse.tables import insert_rows

logger = logging.getLogger(__name__)

MAX_OVERLAP_FRACTION = 0.2  # of the smaller export's patients


def validate_overlap(load: Load, *, different_patients: bool) -> None:
    """Raise if the stored export `load.name` repeats the records or patients of another.

    `different_patients` declares that shared ids are different people. The declaration is stored,
    so later loads of either export need not repeat it. It never permits equal records.
    """
    connection, name = load.connection, load.name
    if not has_rows(connection, "ehr.export WHERE source <> $name", name=name):
        return
    declared_pairs = set(fetch_rows(connection, "FROM ehr.distinct_export"))
    for other_name, patient_count, shared_id_count, duplicate_count in fetch_rows(
        connection, read_sql_script("ehr/validation/count_overlap"), source=name
    ):
        max_count = MAX_OVERLAP_FRACTION * patient_count
        replace_hint = f"To replace that export, load with --name {other_name}."
        if duplicate_count > max_count:
            raise UserError(
                f"These records are already loaded as '{other_name}': {duplicate_count:,} of "
                f"{patient_count:,} patients have the same records there, and would count twice. "
                f"{replace_hint}"
            )
        if duplicate_count:
            logger.warning(
                f"{duplicate_count:,} patients have the same records in '{other_name}' "
                "and count twice."
            )
        if (name, other_name) in declared_pairs or not shared_id_count:
            continue
        if different_patients:
            insert_rows(connection, "ehr.distinct_export", [(name, other_name), (other_name, name)])
        elif shared_id_count > max_count:
            raise UserError(
                f"{shared_id_count:,} of {patient_count:,} patient ids are also in the export "
                f"'{other_name}', so these patients would count twice. {replace_hint} "
                "To join the two, put their files in one directory. If the ids belong to "
                "different people, add --different-patients."
            )
        else:
            logger.warning(
                f"{shared_id_count:,} patient ids are also in '{other_name}' "
                "and count as other people."
            )


def delete_declarations(load: Load) -> None:
    """Delete the `--different-patients` declarations that name the export `load.name`."""
    statement = "DELETE FROM ehr.distinct_export WHERE $name IN (source, other_source)"
    execute(load.connection, statement, name=load.name)
