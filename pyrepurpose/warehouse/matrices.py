"""Convert between tables with one row per cell and NumPy matrices."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.typing import FloatArray
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    bind_parameters,
    fetch_column,
    run_script,
)
from pyrepurpose.warehouse.tables import insert_columns

type Entity = Literal["drug", "disease"]
type Keys = Sequence[Any] | NDArray[Any]

ENTITIES: tuple[Entity, Entity] = ("drug", "disease")
MAX_PAIR_COUNT = 100_000_000
_ROWS_PER_INSERT = 1_000_000


@dataclass(frozen=True)
class Axes:
    """The row keys (`drugs`) and column keys (`diseases`) of a matrix, in order."""

    drugs: list[str]
    diseases: list[str]

    @classmethod
    def from_entity_view(cls, connection: Connection, view: str) -> Axes:
        """Read the axes from `view`, which has the columns `entity` and `name`."""
        query = "SELECT name FROM $view WHERE entity = $entity ORDER BY name"
        drugs, diseases = (
            fetch_column(connection, query, view=Sql(view), entity=entity) for entity in ENTITIES
        )
        if len(drugs) * len(diseases) > MAX_PAIR_COUNT:
            raise UserError(
                f"{len(drugs):,} drugs by {len(diseases):,} diseases is more than the "
                f"{MAX_PAIR_COUNT:,} pairs that can be ranked. Load fewer of them."
            )
        return cls(drugs, diseases)

    @classmethod
    def from_pair_table(cls, connection: Connection, table: str) -> Axes:
        """Read the axes from `table`, which has the columns `drug` and `disease`."""
        query = "SELECT DISTINCT $column FROM $table ORDER BY 1"
        drugs, diseases = (
            fetch_column(connection, query, column=Sql(entity), table=Sql(table))
            for entity in ENTITIES
        )
        return cls(drugs, diseases)

    @property
    def shape(self) -> tuple[int, int]:
        """The drug count and the disease count."""
        return len(self.drugs), len(self.diseases)

    def get_keys(self, entity: str) -> list[str]:
        """Return the keys of the axis `entity`: "drug" or "disease"."""
        return self.drugs if entity == "drug" else self.diseases


def read_matrices(
    connection: Connection,
    query: str,
    row_keys: Keys,
    column_keys: Keys,
    fill_value: float = np.nan,
    dtype: DTypeLike = np.float64,
) -> FloatArray:
    """Pivot the rows of `query` into one matrix per value column.

    Args:
        connection: The warehouse.
        query: Selects a row key, a column key and one or more numbers. Other keys are ignored.
        row_keys: The key of each matrix row.
        column_keys: The key of each matrix column.
        fill_value: The value of cells that are absent or NULL.
        dtype: The floating-point type of the result.

    Returns:
        An array of shape (value columns, len(row_keys), len(column_keys)).
    """
    with (
        _register_axis(connection, "row_axis", row_keys),
        _register_axis(connection, "column_axis", column_keys),
    ):
        cells = run_script(connection, "warehouse/index_cells", cells=Sql(query)).fetchnumpy()
    row_index, column_index, *value_columns = cells.values()
    matrices = np.full((len(value_columns), len(row_keys), len(column_keys)), fill_value, dtype)
    for matrix, values in zip(matrices, value_columns, strict=True):
        matrix[row_index, column_index] = np.ma.filled(values, fill_value)
    return matrices


def read_pairs(
    connection: Connection,
    axes: Axes,
    table: str,
    value: str = "score",
    fill_value: float = np.nan,
) -> FloatArray:
    """Return the SQL expression `value` over a table of (drug, disease), in `axes.shape`."""
    query = bind_parameters(
        "SELECT drug, disease, $value FROM $table", value=Sql(value), table=Sql(table)
    )
    return read_matrices(connection, query, axes.drugs, axes.diseases, fill_value)[0]


def read_indicator_matrix(
    connection: Connection, axes: Axes, table: str = "model.training_indication"
) -> FloatArray:
    """Return a float32 matrix of `axes.shape`: 1 for the pairs in `table`, else 0."""
    return read_pairs(connection, axes, table, "1", 0).astype(np.float32)


def write_pairs(
    connection: Connection,
    table: str,
    axes: Axes,
    columns: Mapping[str, NDArray[Any]],
    labels: Mapping[str, Sequence[str]] | None = None,
    decimals: Mapping[str, int] | None = None,
) -> None:
    """Append one row per pair to `table`, ordered by disease so that one disease reads quickly.

    Args:
        connection: The warehouse.
        table: Has the columns `drug` and `disease`, and those in `columns`.
        axes: The keys of the matrices.
        columns: By column name, an array that broadcasts to `axes.shape`.
        labels: For text columns, the strings that the array's integers index.
        decimals: By column name, the digits to round to, which lets DuckDB compress it.
    """
    drug_count, disease_count = axes.shape
    dictionaries = {"drug": axes.drugs, "disease": axes.diseases, **(labels or {})}
    drug_index, disease_index = np.indices(axes.shape, np.int32, sparse=True)
    step = max(_ROWS_PER_INSERT // drug_count, 1)
    for start in range(0, disease_count, step):
        batch: dict[str, Any] = {}
        for name, matrix in {"drug": drug_index, "disease": disease_index, **columns}.items():
            batch[name] = np.broadcast_to(matrix, axes.shape)[:, start : start + step].ravel("F")
        for name, digits in (decimals or {}).items():
            batch[name] = batch[name].astype(np.float64).round(digits) + 0.0  # no negative zero
        for name, strings in dictionaries.items():
            batch[name] = pa.DictionaryArray.from_arrays(
                batch[name], pa.array(strings, pa.string())
            )
        insert_columns(connection, table, batch)


@contextmanager
def _register_axis(connection: Connection, view: str, keys: Keys) -> Iterator[None]:
    indices = np.arange(len(keys), dtype=np.int32)
    connection.register(view, pa.table({"axis_key": pa.array(keys), "axis_index": indices}))
    yield
    connection.unregister(view)
