"""Read the estimates to calibrate, and write their calibrated p-values."""

from collections.abc import Mapping
from typing import Any

from pyrepurpose.analysis.drug_effects.calibration import EmpiricalNull
from pyrepurpose.core.typing import FloatArray
from pyrepurpose.warehouse.sql import Connection, execute
from pyrepurpose.warehouse.tables import insert_columns, insert_rows


def read_standardized_effects(connection: Connection) -> Mapping[str, Any]:
    """Return the columns of `model.standardised_effect`, each with shape (pairs,)."""
    return execute(connection, "FROM model.standardised_effect ORDER BY lab, drug").fetchnumpy()


def write_calibration(
    connection: Connection, pairs: Mapping[str, Any], null: EmpiricalNull, p_values: FloatArray
) -> None:
    """Store `null`, and the calibrated `p_values` of the `pairs` that were read."""
    row = (null.control_count, null.bias, null.systematic_sd)
    insert_rows(connection, "results.calibration", [row])
    columns = {name: pairs[name] for name in ("drug", "lab", "p_value")}
    columns["calibrated_p_value"] = p_values
    insert_columns(connection, "results.calibrated_effect", columns)
