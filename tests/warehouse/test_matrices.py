import duckdb
import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from pyrepurpose.warehouse.matrices import read_matrices

CELLS = st.dictionaries(
    st.tuples(st.sampled_from("abcd"), st.integers(0, 3)), st.floats(-9, 9), min_size=1
)


@given(CELLS)
def test_read_matrices_equals_pandas_pivot(cells):
    frame = pd.DataFrame([(*key, value) for key, value in cells.items()], columns=["r", "c", "v"])
    row_keys, column_keys = ["c", "a", "z"], [3, 0]
    expected = frame.pivot(index="r", columns="c", values="v").reindex(row_keys)
    expected = expected.reindex(columns=column_keys).to_numpy()
    with duckdb.connect() as connection:
        connection.register("cell", frame)
        actual = read_matrices(connection, "SELECT r, c, v, -v FROM cell", row_keys, column_keys)
    np.testing.assert_array_equal(actual, [expected, -expected])


def test_read_matrices_fills_null_and_absent_cells():
    query = "VALUES ('a', 'x', NULL), ('a', 'y', 2)"
    with duckdb.connect() as connection:
        actual = read_matrices(connection, query, ["a", "b"], ["x", "y"], fill_value=-1)
    assert actual.tolist() == [[[-1, 2], [-1, -1]]]
