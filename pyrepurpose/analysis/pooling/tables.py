"""Read the loaded effects of all sites, and write the pooled effects."""

import pandas as pd

from pyrepurpose.analysis.pooling.signs import PooledEffects
from pyrepurpose.warehouse.sql import Connection, execute
from pyrepurpose.warehouse.tables import insert_columns


def read_site_effects(connection: Connection) -> pd.DataFrame:
    """Return `model.site_effect` in a deterministic order, with missing numbers as NaN."""
    query = "FROM model.site_effect ORDER BY name, site, drug, lab, product"
    return execute(connection, query).df().astype({"sign": float, "n_patients": float})


def write_pooled_effects(connection: Connection, effects: PooledEffects) -> None:
    """Append `effects` to the table of each method."""
    insert_columns(connection, "model.loaded_paper_effect", dict(effects.paper.items()))
    insert_columns(connection, "results.pooled_effect", dict(effects.default.items()))
