"""`status --export`: write the unknown terms to a file that the user completes."""

import logging
from pathlib import Path

from pyrepurpose.ingest.terms.unknown_terms import is_unanswered_list, write_unknown_terms
from pyrepurpose.outputs.destination import open_output_path
from pyrepurpose.warehouse.replacement import OWNER_ONLY_MODE
from pyrepurpose.warehouse.sql import Connection

logger = logging.getLogger(__name__)


def export_unknown_terms(connection: Connection, path: Path) -> int:
    """Write every load's unknown terms to the CSV file `path`. Return their count."""
    with open_output_path(connection, path, is_unanswered_list) as temporary_path:
        term_count = write_unknown_terms(connection, temporary_path)
        temporary_path.chmod(OWNER_ONLY_MODE)  # it contains free text from the records
    logger.info(
        f"Wrote {term_count:,} unknown terms to {path}. Fill in maps_to for those that matter:\n"
        "  test: a key of vocab.lab, or none\n"
        "  unit: a known unit that it equals, or the factor to the test's standard unit\n"
        "  drug: an ingredient, several joined by /, or none\n"
        f"Then run `load terms {path}` and load the data again."
    )
    return term_count
