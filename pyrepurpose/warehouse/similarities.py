"""Read and write symmetric similarity matrices, which are stored as rows with a <= b."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pyrepurpose.core.typing import FloatArray
from pyrepurpose.warehouse.matrices import Axes, read_matrices
from pyrepurpose.warehouse.sql import Connection, bind_parameters, fetch_column
from pyrepurpose.warehouse.tables import insert_columns

MAX_LABELS = 10_000  # drugs or diseases in one matrix
_CELLS_PER_INSERT = 4_000_000
_SOURCES_QUERY = (
    "SELECT DISTINCT source FROM knowledge.similarity WHERE entity = $entity ORDER BY source"
)
_CELLS_QUERY = (
    "SELECT a, b, similarity FROM knowledge.similarity WHERE entity = $entity AND source = $source"
)


def read_similarities(connection: Connection, axes: Axes, entity: str) -> dict[str, FloatArray]:
    """Return a float32 matrix of shape (keys, keys) for each source of `entity` similarities.

    The diagonal is 1. The row and column of a key that the source lacks are NaN.
    """
    keys = axes.get_keys(entity)
    matrices = {}
    for source in fetch_column(connection, _SOURCES_QUERY, entity=entity):
        query = bind_parameters(_CELLS_QUERY, entity=entity, source=source)
        (triangle,) = read_matrices(connection, query, keys, keys, dtype=np.float32)
        diagonal = triangle.diagonal()
        matrix = np.nan_to_num(np.fmax(triangle, triangle.T), copy=False)
        np.fill_diagonal(matrix, diagonal)
        # A mean over several proteins is below 1 even for a drug and itself.
        norms = np.sqrt(np.where(diagonal == 0, 1, diagonal))
        matrices[source] = np.minimum(matrix / (norms * norms[:, None]), 1)
    return matrices


def write_similarities(
    connection: Connection, table: str, keys: Sequence[str], matrix: FloatArray, **constants: str
) -> None:
    """Append the diagonal and the positive cells of `matrix`, of shape (keys, keys), to `table`.

    `constants` gives the value of each further column.
    """
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.int32)
    dictionary = pa.array(keys, pa.string())
    step = _CELLS_PER_INSERT // max(len(keys), 1) + 1
    for start in range(0, len(keys), step):
        rows, columns = order[start : start + step], order[start:]
        block = matrix[np.ix_(rows, columns)]
        i, j = np.nonzero(np.triu(block > 0) | np.eye(len(rows), len(columns), dtype=bool))
        zeros = np.zeros(len(i), dtype=np.int32)
        arrays = {
            name: pa.DictionaryArray.from_arrays(zeros, [text]) for name, text in constants.items()
        }
        arrays |= {
            "a": pa.DictionaryArray.from_arrays(rows[i], dictionary),
            "b": pa.DictionaryArray.from_arrays(columns[j], dictionary),
            "similarity": block[i, j],
        }
        insert_columns(connection, table, arrays)
