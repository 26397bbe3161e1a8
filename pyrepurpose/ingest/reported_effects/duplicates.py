"""Reject a site that is already loaded: pooling it twice would understate every standard error."""

import pandas as pd
import pyarrow as pa

from pyrepurpose.core.errors import UserError
from pyrepurpose.warehouse.sql import Connection, run_script

_TEXT_COLUMNS = ["source", "database_id", "drug", "lab"]
_NUMERIC_COLUMNS = ["sign", "effect", "std_error", "ci_low", "p_value", "n_patients"]
_SCHEMA = pa.schema(
    dict.fromkeys(_TEXT_COLUMNS, pa.string()) | dict.fromkeys(_NUMERIC_COLUMNS, pa.float64())
)


def validate_independent_sites(connection: Connection, estimates: pd.DataFrame) -> None:
    """Raise `UserError` if a site in `estimates` duplicates another one there or in the database.

    `estimates` has the columns of `knowledge.reported_effect`, `path` and `database_id`.
    """
    labeled = estimates.assign(source="site '" + estimates.site + "' of " + estimates.path)
    connection.register("new_effect", pa.Table.from_pandas(labeled, _SCHEMA, preserve_index=False))
    duplicates = run_script(connection, "reported_effects/find_duplicate_sites").fetchall()
    connection.unregister("new_effect")
    if duplicates:
        [(source, other_source, evidence)] = duplicates
        raise UserError(
            f"The {source} duplicates the {other_source}: {evidence}. Pooling both would count the "
            "same patients twice. Load only one. To replace an earlier load, use its --name or "
            "remove it with `unload effects --name NAME`."
        )
