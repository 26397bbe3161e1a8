"""Keep the demo's simulated data apart from real data."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from pyrepurpose.warehouse.migrations import list_tables
from pyrepurpose.warehouse.outdated import DEMO_COMMAND
from pyrepurpose.warehouse.sql import Connection, Sql, execute, has_rows

logger = logging.getLogger(__name__)

NOTICE = "All of these data are simulated, and the drugs are invented."
_PRESERVED_TABLES = {
    "meta.migration",
    "meta.definitions",
    "meta.view_input",
    "meta.setting",
    "vocab.user_term",
}
_LOAD_METADATA_TABLES = {"meta.input_file", "meta.attrition"}


def is_simulated(connection: Connection) -> bool:
    """Return whether the database holds the demo's data."""
    return has_rows(connection, "meta.run WHERE command = $command", command=DEMO_COMMAND)


@contextmanager
def replace_simulated_data(connection: Connection) -> Iterator[None]:
    """Erase any simulated data before a block that adds real data."""
    if was_simulated := is_simulated(connection):
        erase_data(connection)
    yield
    if was_simulated:
        logger.info("Removed the demo's simulated data, so that they do not mix with yours.")


def erase_data(connection: Connection) -> None:
    """Empty the product's tables, except settings and terms. Analysts' tables are unchanged."""
    for table in list_tables() - _PRESERVED_TABLES:
        if table in _LOAD_METADATA_TABLES:
            condition = "kind NOT LIKE '%terms' AND kind <> 'diseases'"
        elif "origin" in connection.table(table).columns:
            condition = "origin NOT IN ('bundled', 'user')"
        else:
            condition = "true"
        statement = "DELETE FROM $table WHERE $condition"
        execute(connection, statement, table=Sql(table), condition=Sql(condition))
