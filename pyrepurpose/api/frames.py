"""Convert query results to pandas DataFrames."""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd
import pyarrow as pa

from pyrepurpose.outputs.queries.result_set import ResultSet
from pyrepurpose.warehouse.sql import Connection, create_relation

_INTEGER_TYPES = ("tinyint", "smallint", "integer", "bigint", "hugeint")
# By DuckDB type id. Any other type has Arrow's default conversion.
_ARROW_TYPES = {
    **{f"{prefix}{name}": pa.int64() for name in _INTEGER_TYPES for prefix in ("", "u")},
    **dict.fromkeys(("float", "double", "decimal"), pa.float64()),
    **dict.fromkeys(("varchar", "enum"), pa.large_string()),
    **dict.fromkeys(("date", "timestamp"), pa.timestamp("us")),
    "boolean": pa.bool_(),
}
_NULLABLE_DTYPES = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


def create_data_frame(result: ResultSet) -> pd.DataFrame:
    """Return `result` with int64, float64, bool, str and datetime64 columns.

    An integer or Boolean column that contains NULL has the nullable dtype, Int64 or boolean.
    """
    columns = [
        pa.array([row[index] for row in result.rows]) for index in range(len(result.column_names))
    ]
    return _join_columns(result.column_names, result.column_types, columns)


def fetch_data_frame(connection: Connection, sql: str) -> pd.DataFrame:
    """Return the result of `sql` as `create_data_frame` would, without creating Python rows."""
    relation = create_relation(connection, sql)
    type_ids = [column_type.id for column_type in relation.types]
    table: pa.Table = relation.to_arrow_table()
    return _join_columns(relation.columns, type_ids, table.columns)


def _join_columns(
    names: Sequence[str], type_ids: Sequence[str], columns: Sequence[pa.Array]
) -> pd.DataFrame:
    series = map(_convert_column, columns, type_ids, strict=True)
    frame = pd.DataFrame(dict(enumerate(series)), copy=False)
    return frame.set_axis(list(names), axis="columns")  # names may repeat


def _convert_column(column: pa.Array, type_id: str) -> pd.Series:
    with suppress(pa.ArrowInvalid):  # an integer beyond int64 keeps its own type
        column = column.cast(_ARROW_TYPES.get(type_id, column.type))
    if column.type == pa.large_string():  # Arrow would infer object for a column of NULLs
        return column.to_pandas().astype("str")
    return column.to_pandas(types_mapper=_NULLABLE_DTYPES.get if column.null_count else None)
