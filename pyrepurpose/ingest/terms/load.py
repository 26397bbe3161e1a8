"""Load and unload the user's terms, for `load terms` and `load diseases`."""

import logging
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.knowledge.labels import update_keys
from pyrepurpose.ingest.terms.diseases import merge_disease_terms
from pyrepurpose.ingest.terms.overlay import replace_terms
from pyrepurpose.ingest.terms.propagation import propagate_term_changes
from pyrepurpose.ingest.terms.tables import (
    ANSWERS_KIND,
    DISEASES_KIND,
    TABLES_BY_KIND,
    VOCABULARY_TABLES,
)
from pyrepurpose.ingest.terms.term_files import read_term_file
from pyrepurpose.readers.text import DEFAULT_ENCODING
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.outdated import invalidate_loads

logger = logging.getLogger(__name__)


def get_load_kind(table: str | None) -> str:
    """Return the load kind for the option `--table`, whose schema is optional.

    None selects the answers to `status --export`. See also `term_files.detect_load_kind`.
    """
    if not table:
        return ANSWERS_KIND
    for kind, qualified_name in TABLES_BY_KIND.items():
        if table.lower() in (qualified_name, qualified_name.partition(".")[2]):
            return kind
    raise UserError(f"--table must be one of {', '.join(VOCABULARY_TABLES)}.")


def load_terms(load: Load, path: Path, encoding: str = DEFAULT_ENCODING) -> None:
    """Store the terms in `path`, which has the columns of `load.kind`, and apply them.

    They replace the earlier terms of `load`, whose metadata the caller has deleted. A load of
    `DISEASES_KIND` instead adds to the earlier one, and deletes its metadata itself.
    """
    file = read_term_file(load.connection, path, load.kind, encoding)
    is_diseases = load.kind == DISEASES_KIND
    terms = merge_disease_terms(load.connection, file.terms) if is_diseases else file.terms
    changed_tables = replace_terms(load, terms)
    if is_diseases and load.fetch_summary():
        logger.info("The earlier disease terms are kept. `unload diseases` removes them all.")
        load.delete_metadata()
    load.record_files([path])
    step = "disease terms" if is_diseases else load.kind
    load.record_attrition(step, file.kept_count, file.dropped)
    _propagate_changes(load, changed_tables)


def unload_terms(load: Load) -> None:
    """Remove the terms of `load`, and restore the bundled rows that they overrode."""
    _propagate_changes(load, replace_terms(load, []))
    if load.kind == DISEASES_KIND:  # only the source files can separate merged public diseases
        invalidate_loads(load.connection, "disease terms have changed", ["knowledge"])


def _propagate_changes(load: Load, changed_tables: set[str]) -> None:
    if load.kind == DISEASES_KIND:
        update_keys(load.connection)
    else:
        propagate_term_changes(load, changed_tables)
