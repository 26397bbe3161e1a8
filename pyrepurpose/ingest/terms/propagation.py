"""Propagate a vocabulary change to the data that were loaded before it."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyrepurpose.ingest.knowledge.labels import update_keys
from pyrepurpose.terminology.drug_codes import LOADED_VOCABULARY
from pyrepurpose.terminology.drugs import filter_known_labels, resolve_labels
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.outdated import invalidate_loads
from pyrepurpose.warehouse.sql import Connection, execute, fetch_column, run_script
from pyrepurpose.warehouse.tables import compute_content_hash, insert_rows


def propagate_term_changes(load: Load, changed_tables: set[str]) -> None:
    """Update the keys and survey variables that depend on `changed_tables`.

    Loads that cannot be updated in the database are marked outdated.
    """
    connection = load.connection
    if any(table.startswith("vocab.drug") for table in changed_tables):
        _update_drug_keys(connection)
    if any(table.startswith("vocab.") for table in changed_tables):
        invalidate_loads(connection, "terms have changed")
    if changed_tables & {"nhanes.question", "nhanes.lab_variable"}:
        from pyrepurpose.ingest.nhanes.load import read_added_variables

        read_added_variables(connection, load.limits)


@contextmanager
def propagate_vocabulary_change(connection: Connection) -> Iterator[None]:
    """If the block changes the drug vocabulary, update keys and mark dependent loads outdated."""
    initial_hashes = [compute_content_hash(connection, table) for table in LOADED_VOCABULARY]
    yield
    if [compute_content_hash(connection, table) for table in LOADED_VOCABULARY] != initial_hashes:
        _update_drug_keys(connection)
        invalidate_loads(connection, "the drug vocabulary has changed")


def _update_drug_keys(connection: Connection) -> None:
    """Resolve the drugs of the public sources and of loaded labels with the current vocabulary."""
    drugs = fetch_column(connection, "SELECT drug FROM knowledge.drug")
    keys = resolve_labels(connection, filter_known_labels(connection, drugs))
    execute(connection, "CREATE OR REPLACE TEMP TABLE renamed_drug (old_key TEXT, new_key TEXT)")
    insert_rows(connection, "renamed_drug", ((old, new) for old, new in keys.items() if old != new))
    run_script(connection, "terms/rename_drugs")
    update_keys(connection)
